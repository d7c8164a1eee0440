//! Runs a command for real and stores its calls as a scenario.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use crate::domain::recording::{ComposeRules, Composition, Watch, compose};
use crate::domain::replay::{CallRecord, CallResult, ChildResult, Outcome, StepResult, Verdict};
use crate::domain::scenario::Step;
use crate::domain::system::{NOTHING_RECORDED, RECORDED_COMMAND_FAILED, SUCCESS};
use crate::ports::{CallRecorder, Draft, Ended, Recording};

pub struct Recorded {
    pub ended: Ended,
    /// Where the scenario went, or why none was written.
    pub saved: Result<(PathBuf, Composition)>,
}

impl Recorded {
    pub fn exit_code(&self) -> i32 {
        match self.saved {
            Err(_) => NOTHING_RECORDED,
            Ok(_) if self.ended.interrupted || self.ended.exit.code() != SUCCESS => {
                RECORDED_COMMAND_FAILED
            }
            Ok(_) => SUCCESS,
        }
    }

    /// The recording as `exec` reports it: each step had its one call.
    pub fn verdict(&self, file: &str, expected_exit: i32) -> Verdict {
        let child = Some(ChildResult {
            exit: self.ended.exit.code(),
            expected: expected_exit,
        });
        let scenario = match &self.saved {
            Ok((_, composition)) => &composition.scenario,
            Err(error) => {
                return Verdict {
                    child,
                    ..Verdict::of_fault(file, &format!("{error:#}"))
                };
            }
        };
        let calls = scenario.steps.iter().zip(0..).map(
            |(
                Step {
                    expectation,
                    response,
                    ..
                },
                step,
            )| {
                let outcome = Outcome::Matched {
                    step,
                    exit: response.exit,
                    awaits_input: false,
                };
                let record = CallRecord {
                    argv: expectation.argv.clone(),
                    cwd: expectation.cwd.clone().unwrap_or_default(),
                    stdin: None,
                    outcome,
                };
                CallResult {
                    record,
                    exit: Some(response.exit.into()),
                    failure: None,
                }
            },
        );
        Verdict {
            scenario: scenario.meta.name.clone(),
            steps: scenario
                .steps
                .iter()
                .map(|step| StepResult {
                    line: 0,
                    expectation: step.expectation.clone(),
                    count: 1,
                })
                .collect(),
            calls: calls.collect(),
            fault: self
                .ended
                .interrupted
                .then(|| "the recording was interrupted".into()),
            child,
            ..Verdict::of_fault(file, "")
        }
    }
}

/// Fails only when the command did not run.
pub fn record(
    recorder: &dyn CallRecorder,
    draft: &mut dyn Draft,
    argv: &[OsString],
    watch: &Watch,
    rules: ComposeRules,
) -> Result<Recorded> {
    let recording = recorder.record(argv, watch)?;
    Ok(Recorded {
        ended: recording.ended,
        saved: save(recording, draft, rules),
    })
}

fn save(
    recording: Recording,
    draft: &mut dyn Draft,
    rules: ComposeRules,
) -> Result<(PathBuf, Composition)> {
    let Recording {
        mut calls,
        spool,
        ended,
        facts,
        fault,
    } = recording;
    if let Some(fault) = fault {
        bail!("the recording is incomplete: {fault}");
    }
    if ended.interrupted && !rules.meta.intercept.is_empty() {
        calls.retain(|call| {
            call.end
                .as_ref()
                .is_some_and(|end| !end.signalled || end.at < facts.interrupted_at)
        });
    }
    ensure!(
        !calls.is_empty(),
        "no call was recorded; a command is seen only when -c names it and it is found on PATH"
    );
    let composition = compose(&calls, &*spool, &facts, rules, draft)?;
    let path = draft.publish(&composition.scenario, !ended.interrupted)?;
    Ok((path, composition))
}
