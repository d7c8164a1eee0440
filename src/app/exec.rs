//! Runs one test and judges it: a command, against a scenario that is replayed or recorded.

use super::record::options::RecordOptions;
use super::record::outcome::Recorded;
use super::record::recorder::RecordError;
use super::record::run::record;
use super::replay::{ReplayOptions, ReplayRefused, replay};
use super::services::Services;
use crate::domain::replay::{ChildResult, Verdict};
use crate::domain::system::{AdapterError, FAILURE, SUCCESS};
use crate::domain::text::Keyword;
use crate::ports::{RunError, ScenarioSource};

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
    pub replay: ReplayOptions,
    pub mode: RecordMode,
    pub recording: RecordOptions,
}

impl ExecOptions {
    /// A recording has no unexpected calls, and ending it could leave a real tool's work half done.
    pub fn check_for_recording(&self) -> Result<(), ExecError> {
        if self.replay.run.command.is_none() {
            Err(ExecError::NothingToRecord)
        } else if self.replay.run.stop.fail_fast {
            Err(ExecError::OnlyForReplay("--fail-fast"))
        } else if self.replay.run.stop.timeout.is_some() {
            Err(ExecError::OnlyForReplay("--timeout"))
        } else {
            Ok(())
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ExecError {
    #[error(transparent)]
    Replay(#[from] ReplayRefused),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error("{0} is only for a replay, and this run would record; record once without it")]
    OnlyForReplay(&'static str),
    #[error("to record, give the command after --, or use cli-replay update --record all")]
    NothingToRecord,
}

/// What came of a test.
pub enum Execution {
    Replayed(Box<Verdict>),
    Recorded(Box<Recorded>),
    /// The command did not run.
    Refused(ExecError),
}

pub fn exec(services: &Services, options: &ExecOptions) -> Execution {
    if options.mode.records(services.source) {
        if let Err(error) = options.check_for_recording() {
            return Execution::Refused(error);
        }
        let ReplayOptions {
            run, expect_exit, ..
        } = &options.replay;
        let argv = run.command.as_deref().unwrap_or_default();
        let recording = RecordOptions {
            required_exit: Some(expect_exit.unwrap_or(SUCCESS)),
            ..options.recording.clone()
        };
        return match record(services, argv, &recording, &run.start) {
            Ok(recorded) => Execution::Recorded(Box::new(recorded)),
            Err(error) => Execution::Refused(error.into()),
        };
    }
    match replay(services, &options.replay) {
        Ok(replayed) => Execution::Replayed(Box::new(replayed.verdict)),
        Err(error) => Execution::Refused(error.into()),
    }
}

impl Execution {
    /// Even a refusal has a verdict, or the report of an earlier run that passed would stand.
    pub fn into_verdict(self, file: &str, expect_exit: Option<i32>) -> Verdict {
        match self {
            Self::Replayed(verdict) => *verdict,
            Self::Recorded(recorded) => recorded.verdict(file, expect_exit.unwrap_or(SUCCESS)),
            Self::Refused(error) => {
                let mut verdict = Verdict::of_error(file, &error);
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
        Some(child)
            if expect_exit.is_none() && child.expected == SUCCESS && child.exit != SUCCESS =>
        {
            child.exit
        }
        _ => FAILURE,
    }
}
