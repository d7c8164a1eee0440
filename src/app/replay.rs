//! Runs a command in a session of its own, and judges it.

use std::ffi::OsString;

use super::results::Results;
use super::services::Services;
use super::start::{self, StartOptions};
use super::supervise::{CannotSeal, Supervision};
use super::validate::InvalidScenario;
use super::verify::verify;
use crate::domain::redaction::Redactor;
use crate::domain::replay::{ChildResult, Printed, Verdict};
use crate::domain::scenario::{Expect, SealMode};
use crate::domain::system::{AdapterError, Exit, SUCCESS};
use crate::domain::validation::ValidScenario;
use crate::ports::{Ended, Launch, OpenSession, RunError, ScriptOutput};

#[derive(Clone, Default)]
pub struct ReplayOptions {
    /// The command and its arguments. It is never empty.
    pub argv: Vec<OsString>,
    pub start: StartOptions,
    pub launch: Launch,
    pub expect_exit: Option<i32>,
    /// Its output and files are judged. The exit code is that above.
    pub expect: Option<Expect>,
    pub allow_unexpected: bool,
}

pub struct Replayed {
    pub verdict: Verdict,
    pub was_interrupted: bool,
}

/// Why the command did not run.
#[derive(Debug, thiserror::Error)]
pub enum ReplayRefused {
    #[error(transparent)]
    Invalid(#[from] InvalidScenario),
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error(transparent)]
    Seal(#[from] CannotSeal),
    #[error("{0} has no run, so give the command after --")]
    NoCommand(String),
    #[error("{0} has no branch called {1:?}")]
    NoBranch(String, String),
}

pub fn replay(services: &Services, options: &ReplayOptions) -> Result<Replayed, ReplayRefused> {
    replay_valid(services, options, start::load(services, &options.start)?)
}

pub fn replay_valid(
    services: &Services,
    options: &ReplayOptions,
    scenario: ValidScenario,
) -> Result<Replayed, ReplayRefused> {
    let name = services.programs.bare_name(&options.argv[0]);
    let commands = start::commands_of(services, &options.start, &scenario, Some(&name));
    let meta = scenario.meta();
    let mode = options.start.seal.or(meta.seal).unwrap_or(SealMode::Off);
    let mut supervision = Supervision::choose(services, mode, meta, &commands)?;
    supervision.launch = options.launch.clone();
    let only_command = match scenario.steps() {
        [only] => Some(only.expectation.command()),
        _ => None,
    };
    let argv = supervision.intercepted_argv(services, &options.argv, only_command);
    let session = start::start(services, &options.start, scenario, &commands, true)?;
    let replayed = run_and_judge(services, options, &supervision, &argv, &*session);
    // Windows removes no file that is open.
    drop(session);
    if let Err(error) = services.sessions.remove_owned(&services.key) {
        services.console.note(&format!("warning: {error}"));
    }
    Ok(replayed?)
}

fn run_and_judge(
    services: &Services,
    options: &ReplayOptions,
    supervision: &Supervision,
    argv: &[OsString],
    session: &dyn OpenSession,
) -> Result<Replayed, AdapterError> {
    let expect = options.expect.as_ref();
    let results = expect.map(|expect| Results::await_from(services, session, expect));
    let ended = match supervision.run(services, argv, &services.inside(session)?) {
        Ok(ended) => ended,
        Err(RunError::NotStarted(refusal)) => {
            services.console.note(&refusal.message);
            Ended::with(Exit::Code(refusal.code))
        }
        Err(RunError::Adapter(error)) => return Err(error),
    };
    let mut verdict = verify(session, services.environment, options.allow_unexpected);
    verdict.stopped = ended.stopped;
    if ended.stopped.is_none() {
        verdict.child = Some(ChildResult {
            exit: ended.exit.code(),
            expected: options.expect_exit.unwrap_or(SUCCESS),
        });
    }
    if options.launch.output != ScriptOutput::Ours {
        let redactor = Redactor::for_replay(&session.info().meta.redact_env, services.environment);
        // After a call that went wrong, the output would only tell of that again.
        let has_wrong_call = verdict.calls.iter().any(|call| verdict.call_fails(call));
        if let Some(results) = results.filter(|_| ended.stopped.is_none() && !has_wrong_call) {
            match results.judge(&ended.streams, &redactor) {
                Ok(wrong) => verdict.wrong_results = wrong,
                Err(error) => verdict.fault = Some(format!("expect: {error}")),
            }
        }
        verdict.printed = Some(Printed {
            stdout: redactor.mask(&ended.streams.stdout.bytes),
            stderr: redactor.mask(&ended.streams.stderr.bytes),
        });
    }
    verdict.sealed = supervision.sealed;
    verdict.warnings.extend(supervision.warnings(&ended));
    verdict.fault = ended.refused.or(verdict.fault);
    Ok(Replayed {
        verdict,
        was_interrupted: ended.interrupted_at.is_some(),
    })
}
