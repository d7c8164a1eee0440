//! Starts the command of a plan behind its intercepts, and says what the person should know of it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::options::Purpose;
use super::plan::RunPlan;
use super::workflow::written_in;
use crate::app::services::Services;
use crate::domain::files::resolve_parent;
use crate::domain::isolation::Restart;
use crate::domain::scenario::{Meta, Selection, Selector, project_root};
use crate::domain::seal::{BehindIntercepts, SealRules};
use crate::domain::system::{AdapterError, Exit, FAILURE, SUCCESS};
use crate::ports::{Ended, RunError, ScriptOutput, SessionEnvironment};

/// What stands in front of the tools.
pub struct Intercepted<'a> {
    pub meta: &'a Meta,
    pub commands: &'a [String],
    /// These are intercepted by name, and not through a set.
    pub named: &'a [String],
    /// These are not installed, and are recorded if the script gets hold of them.
    pub awaited: &'a [String],
    /// The command of a scenario with one step, as a direct recording is.
    pub only_command: Option<&'a [u8]>,
    pub inside: SessionEnvironment,
}

impl RunPlan<'_> {
    pub fn run(&self, services: &Services, intercepted: Intercepted) -> Result<Ended, RunError> {
        let mut ended = self.supervise(services, intercepted)?;
        match self.step_folder.as_ref().map(|it| written_in(services, it)) {
            Some(Ok(written)) => ended.streams.written = written,
            Some(Err(error)) if ended.exit.code() == SUCCESS => {
                services.console.note(&format!(
                    "warning: the runner would fail the step, since {error}"
                ));
                ended.exit = Exit::Code(FAILURE);
            }
            _ => {}
        }
        Ok(ended)
    }

    fn supervise(&self, services: &Services, intercepted: Intercepted) -> Result<Ended, RunError> {
        let Intercepted {
            meta,
            commands,
            named,
            awaited,
            only_command,
            mut inside,
        } = intercepted;
        let mut rules = SealRules::new(meta, commands, &services.scenario_folder);
        rules.tools = match self.purpose {
            Purpose::Recording => BehindIntercepts::Recorded,
            Purpose::RealTools => BehindIntercepts::Real,
            _ => BehindIntercepts::Replayed,
        };
        rules.observes = self.purpose == Purpose::Recording || inside.second_session.is_some();
        rules.awaited = awaited.iter().cloned().collect();
        rules.absent.retain(|name| !awaited.contains(name));
        rules
            .left_out
            .insert(services.programs.bare_name(&self.argv[0]));
        if Selection(&meta.intercept).has(Selector::EveryProgram) {
            rules.project = project_root(&services.places, services.files);
            rules.installs_on_demand = self.start.installs_on_demand;
            rules.named = named.iter().cloned().collect();
        }
        let argv = intercepted_argv(services, &rules, &self.argv, only_command);
        let mut launch = self.launch.clone();
        launch.seal = self.start.is_sealed.then_some(rules);
        services.warn_of_shadows(commands, Some(&argv[0]), launch.folder.as_deref());
        let Some(isolation) = self.isolation else {
            return services.runner.supervise(&argv, &inside, &launch);
        };

        let relocate = |folder: &Path| isolation.relocate_path(folder);
        inside.rest_of_path = Some(services.programs.moved_path(&inside, &relocate));
        let ended = services.runner.supervise(&argv, &inside, &launch);
        let log = ended.as_ref().ok().and_then(|ended| ended.barrier.as_ref());
        let sandbox = &isolation.sandbox;
        sandbox.note_changes(log.and_then(|log| log.changes()));
        let mut ended = ended?;
        let Some(log) = &mut ended.barrier else {
            return Ok(ended);
        };
        match log.restart.take() {
            None => Ok(ended),
            Some(_) if ended.interrupted_at.is_some() || !log.refusals.is_empty() => Ok(ended),
            // The script named the original itself, and did not go through the copy.
            Some(Restart::Copy(refusal, path)) if !sandbox.copy_in(&path.path())? => {
                log.refuse(refusal);
                Ok(ended)
            }
            Some(restart) => Err(self.start_again(services, restart).into()),
        }
    }

    /// The error ends the work on this start, and nobody sees it.
    fn start_again(&self, services: &Services, restart: Restart) -> AdapterError {
        let reason = match &restart {
            Restart::Copy(_, path) => format!("with a copy of {path}"),
            Restart::Wait(entry) => format!("once another test is done with {entry}"),
        };
        let message = format!("the test starts again, {reason}");
        if self.launch.output == ScriptOutput::Shown {
            services.console.note(&message);
        }
        self.restart.replace(Some(restart));
        AdapterError::new(message)
    }

    pub fn is_confined(&self) -> bool {
        self.launch.barrier.is_some()
    }

    /// Keeps the sandbox, if there is one, and gives the working folder in it.
    pub fn keep_sandbox(&self) -> Option<PathBuf> {
        self.isolation?.sandbox.keep();
        self.launch.folder.clone()
    }

    pub fn warnings(&self, ended: &Ended) -> Vec<String> {
        let mut warnings = self.warnings.clone();
        for program in &ended.seal.without_rights {
            warnings.push(format!(
                "{program} needs rights that it does not get here; intercept it, as a new recording does"
            ));
        }
        if !ended.leftovers.is_empty() {
            warnings.push(format!(
                "the command left processes running, which were ended before they could make more calls: {}",
                ended.leftovers.join(", ")
            ));
        }
        warnings
    }
}

/// A path would run the real tool, so one that means an intercepted command gives way to its name.
fn intercepted_argv(
    services: &Services,
    rules: &SealRules,
    argv: &[OsString],
    only_command: Option<&[u8]>,
) -> Vec<OsString> {
    let name = services.programs.bare_name(&argv[0]);
    let mut argv = argv.to_vec();
    if !rules.intercepted.contains(&name) || is_excepted(services, rules, &argv[0]) {
        return argv;
    }
    if only_command == Some(name.as_bytes()) || services.programs.is_found_by_name(&argv[0]) {
        argv[0] = name.into();
    }
    argv
}

fn is_excepted(services: &Services, rules: &SealRules, command: &OsStr) -> bool {
    services.places.workdir.iter().any(|folder| {
        let path = resolve_parent(services.files, &folder.path().join(command));
        path.is_ok_and(|path| rules.is_excepted(&path))
    })
}
