//! What came of a recording.

use std::iter;
use std::path::PathBuf;

use crate::domain::recording::{ComposeError, Composition};
use crate::domain::replay::{CallRecord, CallResult, ChildResult, Outcome, StepResult, Verdict};
use crate::domain::scenario::{Location, Step};
use crate::domain::system::{
    AdapterError, DOES_NOT_REPLAY, NOTHING_RECORDED, RECORDED_COMMAND_FAILED, SUCCESS,
};
use crate::ports::Ended;

/// Why no scenario was written, although the command ran.
#[derive(Debug, thiserror::Error)]
pub enum NotSaved {
    #[error("the recording is incomplete: {0}")]
    Incomplete(AdapterError),
    #[error(
        "no call was recorded; -c names the tools to record, and --allow-empty stores a run that calls none"
    )]
    NoCalls,
    #[error(transparent)]
    Compose(#[from] ComposeError),
    #[error(transparent)]
    Publish(#[from] AdapterError),
}

pub struct Recorded {
    pub ended: Ended,
    pub sealed: bool,
    pub warnings: Vec<String>,
    /// These commands were named, and got no call.
    pub uncalled: Vec<String>,
    pub saved: Result<Saved, NotSaved>,
}

pub struct Saved {
    pub path: PathBuf,
    pub composition: Composition,
    /// Each fixture, with its length.
    pub fixtures: Vec<(PathBuf, u64)>,
    pub other_programs: Vec<String>,
    /// A signal came after the command had ended, so no file was replaced.
    pub was_interrupted: bool,
    /// It is `None` if there was no check, or it was interrupted.
    pub check: Option<Result<(), CheckFailure>>,
}

#[derive(Debug, thiserror::Error)]
pub enum CheckFailure {
    #[error("the recording does not replay: {}", .0.error().unwrap_or_default())]
    Replay(Box<Verdict>),
    #[error("the recording could not be checked: {0}")]
    Impossible(String),
}

impl Recorded {
    pub fn is_interrupted(&self) -> bool {
        let while_saving = self.saved.as_ref().is_ok_and(|saved| saved.was_interrupted);
        self.ended.interrupted_at.is_some() || while_saving
    }

    pub fn failed_check(&self) -> Option<&CheckFailure> {
        self.saved.as_ref().ok()?.check.as_ref()?.as_ref().err()
    }

    pub fn exit_code(&self) -> i32 {
        if self.saved.is_err() {
            NOTHING_RECORDED
        } else if self.failed_check().is_some() {
            DOES_NOT_REPLAY
        } else if self.is_interrupted() || self.ended.exit.code() != SUCCESS {
            RECORDED_COMMAND_FAILED
        } else {
            SUCCESS
        }
    }

    /// The recording as `exec` reports it: each step had its calls.
    pub fn verdict(&self, file: &str, expected_exit: i32) -> Verdict {
        let mut verdict = Verdict::new(file);
        verdict.sealed = self.sealed;
        verdict.warnings = self.warnings.clone();
        verdict.child = Some(ChildResult {
            exit: self.ended.exit.code(),
            expected: expected_exit,
        });
        let scenario = match &self.saved {
            Ok(saved) => &saved.composition.scenario,
            Err(error) => {
                verdict.error = Some(error.to_string());
                return verdict;
            }
        };
        verdict.scenario = scenario.meta.name.clone();
        if self.is_interrupted() {
            verdict.error = Some("the recording was interrupted".into());
        } else if let Some(failure) = self.failed_check() {
            verdict.error = Some(failure.to_string());
        }
        for (
            step,
            Step {
                expectation,
                response,
                ..
            },
        ) in (0..).zip(&scenario.steps)
        {
            let record = CallRecord {
                argv: expectation.argv.clone(),
                cwd: expectation.cwd.clone().unwrap_or_default(),
                stdin: None,
                at: None,
                stack: None,
                output: None,
                outcome: Outcome::Matched {
                    step,
                    exit: Some(response.exit.here()),
                    awaits_input: false,
                },
            };
            let call = CallResult {
                record,
                exit: Some(response.exit.here()),
                failure: None,
            };
            let count = expectation.calls.min;
            verdict.calls.extend(iter::repeat_n(call, count as usize));
            let result = StepResult::new(Location::default(), expectation.clone(), count);
            verdict.steps.push(result);
        }
        verdict
    }
}
