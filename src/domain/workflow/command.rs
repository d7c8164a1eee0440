//! What GitHub's runner would start for a step, and with which variables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::expressions::Filler;
use super::file::{WINDOWS, Workflow, WorkflowError};
use super::shell::StepShell;
use crate::domain::isolation::JOB_FILES;
use crate::domain::lines::ShellScript;
use crate::domain::scenario::StepReference;
use crate::domain::text::{Bytes, is_identifier};

pub struct StepCommand {
    shell: StepShell,
    pub script: String,
    /// It counts from the repository.
    pub working_directory: String,
    /// The `env` of the workflow, the job and the step.
    pub env: BTreeMap<String, Bytes>,
    from_runner: BTreeMap<String, String>,
    /// The text of the file, and the line in it of each line of the script.
    source: (String, Vec<usize>),
    is_of_action: bool,
    /// The step has no use for these values.
    pub unused: Vec<String>,
}

/// Where a step runs.
pub struct StepFolders<'a> {
    pub repository: &'a Path,
    pub of_file: &'a Path,
    /// It is the step's own, for its script and the files that it writes for later steps.
    pub private: &'a Path,
}

/// A test must not see what the runner of its own job has set.
pub fn is_runners_variable(name: &str) -> bool {
    ["GITHUB_", "RUNNER_", "ACTIONS_"]
        .iter()
        .any(|it| name.starts_with(it))
}

/// The runner gives a step most of the `github` and `runner` contexts as variables too.
fn variable_of(expression: &str) -> Option<String> {
    let (context, field) = expression.split_once('.')?;
    let is_given = matches!(context, "github" | "runner") && !matches!(field, "token" | "event");
    (is_given && is_identifier(field)).then(|| format!("{context}_{field}").to_ascii_uppercase())
}

impl StepCommand {
    /// The keys of `values` are normalised.
    pub fn of(
        workflow: &Workflow,
        reference: &StepReference,
        values: &BTreeMap<String, String>,
    ) -> Result<Self, WorkflowError> {
        let (job, step) = workflow.find(reference.job.as_deref(), &reference.step)?;
        let settings = workflow.settings_of(job, step);
        let mut filler = Filler::new(values);
        let (run, origins) = filler.filled_with_lines(step.run.as_deref().unwrap_or_default())?;
        let shell = settings.shell.map(|it| filler.filled(&it)).transpose()?;
        let working_directory = filler.filled(&settings.working_directory.unwrap_or_default())?;
        let mut env = BTreeMap::new();
        for (name, value) in settings.env {
            env.insert(name, filler.filled(&value)?.into());
        }
        filler.require_all()?;
        let unknown = || {
            let written = shell.as_deref().unwrap_or_default();
            workflow.refusal(format!(
                "the shell {written:?} is unknown, and has no {{0}} for the script"
            ))
        };
        let shell = StepShell::of(shell.as_deref(), job.system() == WINDOWS).ok_or_else(unknown)?;

        let mut variables = BTreeMap::from([("CI".into(), "true".into())]);
        variables.insert("RUNNER_OS".into(), job.system().into());
        variables.insert("GITHUB_ACTIONS".into(), "true".into());
        variables.extend(job.id.clone().map(|id| ("GITHUB_JOB".into(), id)));
        let mut unused = Vec::new();
        for (expression, value) in values {
            match variable_of(expression) {
                Some(name) => drop(variables.insert(name, value.clone())),
                None if filler.used.contains(expression) => {}
                None => unused.push(expression.clone()),
            }
        }
        let last = step.lines.last().copied().unwrap_or(1);
        let lines = origins
            .into_iter()
            .map(|at| step.lines.get(at).copied().unwrap_or(last));
        Ok(Self {
            script: shell.script_of(run),
            shell,
            working_directory,
            env,
            from_runner: variables,
            source: (workflow.text.clone(), lines.collect()),
            is_of_action: job.id.is_none(),
            unused,
        })
    }

    pub fn program(&self) -> &str {
        &self.shell.program
    }

    pub fn script_file(&self, private: &Path) -> PathBuf {
        private.join(format!("step{}", self.shell.extension))
    }

    pub fn argv(&self, private: &Path) -> Vec<String> {
        self.shell
            .argv(&self.script_file(private).to_string_lossy())
    }

    /// What the runner sets for every step.
    pub fn runners_variables(&self, folders: &StepFolders) -> BTreeMap<String, Bytes> {
        let given = self.from_runner.iter();
        let mut all =
            BTreeMap::from_iter(given.map(|(name, value)| (name.clone(), value.as_str().into())));
        let mut paths = Vec::from(JOB_FILES.map(|name| (name, folders.private.join(name))));
        paths.push(("GITHUB_WORKSPACE", folders.repository.into()));
        paths.push(("RUNNER_TEMP", folders.private.into()));
        paths.extend(
            self.is_of_action
                .then(|| ("GITHUB_ACTION_PATH", folders.of_file.into())),
        );
        all.extend(
            paths
                .into_iter()
                .map(|(name, path)| (name.into(), Bytes::from_os(path))),
        );
        all
    }

    /// The script under the name of its file, if its language is one whose lines can be marked.
    pub fn as_script(&self, name: String) -> Option<ShellScript> {
        let (text, lines) = self.source.clone();
        let is_shell = self.shell.extension == ".sh"
            || self.program().ends_with("sh") && self.shell.extension.is_empty();
        is_shell.then(|| ShellScript::within(name, self.script.as_str().into(), text.into(), lines))
    }
}
