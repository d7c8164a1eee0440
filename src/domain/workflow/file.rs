//! A workflow or a composite action, as far as running one of its steps goes.

use std::collections::BTreeMap;

use super::shell::StepShell;
use crate::domain::text::Bytes;

/// Each level outranks the one around it: the step, its job, the workflow.
#[derive(Clone, Default)]
pub struct Settings {
    pub env: BTreeMap<String, String>,
    pub shell: Option<String>,
    pub working_directory: Option<String>,
}

pub struct Workflow {
    pub text: String,
    pub settings: Settings,
    pub jobs: Vec<WorkflowJob>,
}

pub struct WorkflowJob {
    /// The steps of a composite action have none.
    pub id: Option<String>,
    pub settings: Settings,
    /// Its `runs-on` as JSON, in lower case.
    pub machine: String,
    pub steps: Vec<WorkflowStep>,
}

pub struct WorkflowStep {
    pub id: Option<String>,
    pub name: Option<String>,
    pub settings: Settings,
    /// A `uses:` step has none.
    pub run: Option<String>,
    /// For each line of `run`, the line of the file that has it.
    pub lines: Vec<usize>,
}

#[derive(Debug, thiserror::Error)]
pub enum WorkflowError {
    #[error("{reason}; {choices}")]
    Untestable { reason: String, choices: String },
    #[error("these expressions have no value: {}; give each with --with EXPRESSION=VALUE, or under run.with", .0.join(", "))]
    Missing(Vec<String>),
    #[error("the expression that begins {0:?} has no end")]
    Unclosed(String),
}

impl Settings {
    fn over(&self, outer: &Self) -> Self {
        let mut env = outer.env.clone();
        env.extend(self.env.clone());
        Self {
            env,
            shell: self.shell.clone().or(outer.shell.clone()),
            working_directory: self
                .working_directory
                .clone()
                .or(outer.working_directory.clone()),
        }
    }
}

impl WorkflowStep {
    /// GitHub shows a step that has no name as `Run` and its first line.
    fn shown_name(&self) -> Option<String> {
        let first_line = || Some(format!("Run {}", self.run.as_ref()?.trim().lines().next()?));
        self.name.clone().or_else(first_line)
    }
}

pub(super) const WINDOWS: &str = "Windows";

impl WorkflowJob {
    /// The value of `RUNNER_OS`, which must not depend on the machine that runs the test.
    pub(super) fn system(&self) -> &'static str {
        let has_label = |system: &&str| {
            self.machine
                .contains(&format!("\"{}", system.to_lowercase()))
        };
        [WINDOWS, "macOS"]
            .into_iter()
            .find(has_label)
            .unwrap_or("Linux")
    }

    /// An id outranks a name.
    fn steps_called(&self, name: &str) -> Vec<&WorkflowStep> {
        let all = self.steps.iter();
        let by_id = Vec::from_iter(all.clone().filter(|it| it.id.as_deref() == Some(name)));
        if !by_id.is_empty() {
            return by_id;
        }
        all.filter(|it| it.shown_name().as_deref() == Some(name))
            .collect()
    }
}

impl Workflow {
    /// The job may be left out if the file has only one.
    pub(super) fn find(
        &self,
        job: Option<&str>,
        name: &str,
    ) -> Result<(&WorkflowJob, &WorkflowStep), WorkflowError> {
        let job = match (job, &self.jobs[..]) {
            (None, [only]) => only,
            (None, _) => return Err(self.refusal("it has several jobs, so name one".into())),
            (Some(id), jobs) => {
                let found = jobs.iter().find(|job| job.id.as_deref() == Some(id));
                found.ok_or_else(|| self.refusal(format!("it has no job {id:?}")))?
            }
        };
        let reason = match job.steps_called(name)[..] {
            [step] if step.run.is_some() => return Ok((job, step)),
            [_] => format!("the step {name:?} uses an action, and has no run"),
            [] => format!("it has no step {name:?}"),
            _ => format!("several steps are called {name:?}, so give the one that you mean an id"),
        };
        Err(self.refusal(reason))
    }

    pub(super) fn settings_of(&self, job: &WorkflowJob, step: &WorkflowStep) -> Settings {
        step.settings.over(&job.settings.over(&self.settings))
    }

    fn shell_of(&self, job: &WorkflowJob, step: &WorkflowStep) -> Option<StepShell> {
        StepShell::of(
            self.settings_of(job, step).shell.as_deref(),
            job.system() == WINDOWS,
        )
    }

    pub(super) fn refusal(&self, reason: String) -> WorkflowError {
        let mut choices = String::new();
        for job in &self.jobs {
            for step in job.steps.iter().filter(|step| step.run.is_some()) {
                let name = step.id.clone().or(step.shown_name()).unwrap_or_default();
                let is_unique = job.steps_called(&name).len() == 1;
                if is_unique && self.shell_of(job, step).is_some() {
                    let job = job
                        .id
                        .iter()
                        .map(|id| format!("job {}, ", Bytes::from(id.as_str())));
                    choices += &format!("\n  {}step {name:?}", String::from_iter(job));
                }
            }
        }
        let choices = match &*choices {
            "" => "no step can be tested".into(),
            list => format!("these can be tested:{list}"),
        };
        WorkflowError::Untestable { reason, choices }
    }
}
