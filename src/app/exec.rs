//! Runs one test and judges it: a command, against a scenario that is replayed or recorded.

use std::ffi::OsString;

use super::record::{RecordError, Recorded, record};
use super::record_options::RecordOptions;
use super::services::Services;
use super::start::{self, StartOptions};
use super::supervise::{CannotSeal, Supervision};
use super::validate::InvalidScenario;
use super::verify::verify;
use crate::domain::replay::{ChildResult, Verdict};
use crate::domain::scenario::SealMode;
use crate::domain::system::{AdapterError, Exit, FAILURE, SUCCESS, StopRules};
use crate::domain::text::Keyword;
use crate::ports::{Ended, OpenSession, RunError, ScenarioSource};

/// When to record instead of replaying.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum RecordMode {
    #[default]
    None,
    Missing,
    All,
}

impl Keyword for RecordMode {
    const WORDS: &[(&str, Self)] = &[
        ("none", Self::None),
        ("missing", Self::Missing),
        ("all", Self::All),
    ];
}

impl RecordMode {
    pub fn records(self, source: &dyn ScenarioSource) -> bool {
        match self {
            Self::None => false,
            Self::Missing => source.is_blank(),
            Self::All => true,
        }
    }
}

#[derive(Default)]
pub struct ExecOptions {
    /// The command and its arguments. It is never empty.
    pub argv: Vec<OsString>,
    pub start: StartOptions,
    pub mode: RecordMode,
    pub recording: RecordOptions,
    pub expect_exit: Option<i32>,
    pub allow_unexpected: bool,
    pub stop: StopRules,
}

impl ExecOptions {
    /// A recording has no unexpected calls, and ending it could leave a real tool's work half done.
    pub fn check_for_recording(&self) -> Result<(), ExecError> {
        if self.stop.fail_fast {
            Err(ExecError::OnlyForReplay("--fail-fast"))
        } else if self.stop.timeout.is_some() {
            Err(ExecError::OnlyForReplay("--timeout"))
        } else {
            Ok(())
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ExecError {
    #[error(transparent)]
    Invalid(#[from] InvalidScenario),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error(transparent)]
    Seal(#[from] CannotSeal),
    #[error("{0} is only for a replay, and this run would record; record once without it")]
    OnlyForReplay(&'static str),
}

/// What came of a test.
pub enum Execution {
    Replayed(Verdict),
    Recorded(Box<Recorded>),
    /// The command did not run.
    Refused(ExecError),
}

pub fn exec(services: &Services, options: &ExecOptions) -> Execution {
    if options.mode.records(services.source) {
        if let Err(error) = options.check_for_recording() {
            return Execution::Refused(error);
        }
        let allowed = options.start.allowed_commands.as_deref();
        return match record(services, &options.argv, &options.recording, allowed) {
            Ok(recorded) => Execution::Recorded(Box::new(recorded)),
            Err(error) => Execution::Refused(error.into()),
        };
    }
    match replay(services, options) {
        Ok(verdict) => Execution::Replayed(verdict),
        Err(error) => Execution::Refused(error),
    }
}

impl Execution {
    /// Even a refusal has a verdict, or the report of an earlier run that passed would stand.
    pub fn into_verdict(self, file: &str, expect_exit: Option<i32>) -> Verdict {
        match self {
            Self::Replayed(verdict) => verdict,
            Self::Recorded(recorded) => recorded.verdict(file, expect_exit.unwrap_or(SUCCESS)),
            Self::Refused(error) => {
                let mut verdict = Verdict::of_fault(file, &error);
                if let ExecError::Record(RecordError::Run(RunError::NotStarted(refusal))) = error {
                    verdict.child = Some(ChildResult {
                        exit: refusal.code,
                        expected: SUCCESS,
                    });
                }
                verdict
            }
        }
    }
}

/// The child's failure is passed on, unless an exit code was expected of it.
pub fn exit_code(verdict: &Verdict, expect_exit: Option<i32>) -> i32 {
    if verdict.passed() {
        return SUCCESS;
    }
    if let Some(stop) = verdict.stopped {
        return stop.exit_code();
    }
    match verdict.child {
        Some(child) if expect_exit.is_none() && child.exit != SUCCESS => child.exit,
        _ => FAILURE,
    }
}

fn replay(services: &Services, options: &ExecOptions) -> Result<Verdict, ExecError> {
    let scenario = start::load(services, &options.start)?;
    let name = services.programs.bare_name(&options.argv[0]);
    let commands = start::commands_of(services, &options.start, &scenario, Some(&name));
    let meta = scenario.meta();
    let mode = options.start.seal.or(meta.seal).unwrap_or(SealMode::Off);
    let mut supervision = Supervision::choose(services, mode, meta, &commands)?;
    supervision.stop = options.stop;
    let only_command = match scenario.steps() {
        [only] => Some(only.expectation.command()),
        _ => None,
    };
    let argv = supervision.intercepted_argv(services, &options.argv, only_command);
    let session = start::start(services, &options.start, scenario, &commands, true)?;
    let verdict = run_and_judge(services, options, &supervision, &argv, &*session);
    // Windows removes no file that is open.
    drop(session);
    if let Err(error) = services.sessions.remove(&services.key) {
        services.console.note(&format!("warning: {error}"));
    }
    Ok(verdict?)
}

fn run_and_judge(
    services: &Services,
    options: &ExecOptions,
    supervision: &Supervision,
    argv: &[OsString],
    session: &dyn OpenSession,
) -> Result<Verdict, AdapterError> {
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
    verdict.sealed = supervision.sealed;
    verdict.warnings.extend(supervision.warnings(&ended));
    verdict.fault = ended.refused.or(verdict.fault);
    Ok(verdict)
}
