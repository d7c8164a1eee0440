//! Runs a command for real and stores its calls as a scenario.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use super::record_call::record_call;
use super::record_options::{BadOption, RecordOptions};
use super::services::Services;
use crate::domain::recording::{
    ComposeError, ComposeRules, Composition, RecordedCall, RecordingSettings, RunFacts, compose,
};
use crate::domain::replay::{CallRecord, CallResult, ChildResult, Outcome, StepResult, Verdict};
use crate::domain::scenario::commands::{self, CommandNameError};
use crate::domain::scenario::{Allowlist, EVERY_PROGRAM, NotAllowed, Step};
use crate::domain::system::{AdapterError, NOTHING_RECORDED, RECORDED_COMMAND_FAILED, SUCCESS};
use crate::ports::{Ended, Recording, RunError, SessionEnvironment};

/// Why the command did not run.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error(transparent)]
    Option(#[from] BadOption),
    #[error(transparent)]
    Name(#[from] CommandNameError),
    #[error(transparent)]
    NotAllowed(#[from] NotAllowed),
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error(transparent)]
    Run(#[from] RunError),
}

/// Why no scenario was written, although the command ran.
#[derive(Debug, thiserror::Error)]
pub enum NotSaved {
    #[error("the recording is incomplete: {0}")]
    Incomplete(AdapterError),
    #[error(
        "no call was recorded; a command is seen only when -c names it and it is found on PATH"
    )]
    NoCalls,
    #[error(transparent)]
    Compose(#[from] ComposeError),
    #[error(transparent)]
    Publish(#[from] AdapterError),
}

pub struct Recorded {
    pub ended: Ended,
    pub saved: Result<Saved, NotSaved>,
}

pub struct Saved {
    pub path: PathBuf,
    pub composition: Composition,
}

pub fn record(
    services: &Services,
    argv: &[OsString],
    options: &RecordOptions,
    allowed_commands: Option<&[String]>,
) -> Result<Recorded, RecordError> {
    let rules = options.rules(&services.file, services.environment)?;
    let allowlist = Allowlist::new(&rules.meta, allowed_commands);
    let started = services.programs.bare_name(&argv[0]);
    let is_direct = options.commands.is_empty();
    let mut intercepted = Vec::new();
    if is_direct {
        commands::check_name(started.as_bytes())?;
        allowlist.check(&started)?;
    } else {
        let named = named_commands(services, options, &allowlist)?;
        intercepted = services.intercepted(&named, &rules.meta, Some(&started), &allowlist);
    }

    let mut facts = services.recordings.survey(argv);
    let recording = services.recordings.begin(RecordingSettings {
        watch: options.watch(),
        places: facts.places.clone(),
    })?;
    let ended = if is_direct {
        record_call(
            recording.recorder(),
            services.files,
            services.environment,
            &started,
            argv,
        )?
    } else {
        let intercepts = recording.intercepts();
        services.installer.install(&intercepts, &intercepted)?;
        let inside = SessionEnvironment {
            intercepts,
            variables: Vec::new(),
        };
        services.runner.supervise(argv, &inside)?
    };
    facts.ended = recording.recorder().now();
    let saved = save(&*recording, &facts, rules, ended);
    Ok(Recorded { ended, saved })
}

fn named_commands(
    services: &Services,
    options: &RecordOptions,
    allowlist: &Allowlist,
) -> Result<Vec<String>, NotAllowed> {
    let mut named = options.commands.clone();
    named.retain(|name| name != EVERY_PROGRAM);
    for name in &named {
        allowlist.check(name)?;
        if !services.programs.is_installed(name) {
            services
                .console
                .note(&format!("warning: {name} is not on PATH"));
        }
    }
    Ok(named)
}

fn save(
    recording: &dyn Recording,
    facts: &RunFacts,
    rules: ComposeRules,
    ended: Ended,
) -> Result<Saved, NotSaved> {
    let mut calls = recording.calls().map_err(NotSaved::Incomplete)?;
    // A tool that is recorded directly may be meant to run until it is interrupted.
    let is_direct = rules.meta.intercept.is_empty();
    if let Some(interrupted_at) = ended.interrupted_at
        && !is_direct
    {
        calls.retain(|call| had_finished(call, interrupted_at));
    }
    if calls.is_empty() {
        return Err(NotSaved::NoCalls);
    }
    let mut draft = recording.draft();
    let composition = compose(&calls, recording.spool(), facts, rules, &mut *draft)?;
    let path = draft.publish(&composition.scenario, ended.interrupted_at.is_none())?;
    Ok(Saved { path, composition })
}

/// A call that the script itself had signalled before the interruption is part of the recording.
fn had_finished(call: &RecordedCall, interrupted_at: Duration) -> bool {
    call.end
        .as_ref()
        .is_some_and(|end| !end.signalled || end.at < interrupted_at)
}

impl Recorded {
    pub fn is_interrupted(&self) -> bool {
        self.ended.interrupted_at.is_some()
    }

    pub fn exit_code(&self) -> i32 {
        if self.saved.is_err() {
            NOTHING_RECORDED
        } else if self.is_interrupted() || self.ended.exit.code() != SUCCESS {
            RECORDED_COMMAND_FAILED
        } else {
            SUCCESS
        }
    }

    /// The recording as `exec` reports it: each step had its one call.
    pub fn verdict(&self, file: &str, expected_exit: i32) -> Verdict {
        let mut verdict = Verdict::new(file);
        verdict.child = Some(ChildResult {
            exit: self.ended.exit.code(),
            expected: expected_exit,
        });
        let scenario = match &self.saved {
            Ok(saved) => &saved.composition.scenario,
            Err(error) => {
                verdict.fault = Some(error.to_string());
                return verdict;
            }
        };
        verdict.scenario = scenario.meta.name.clone();
        if self.is_interrupted() {
            verdict.fault = Some("the recording was interrupted".into());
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
                outcome: Outcome::Matched {
                    step,
                    exit: response.exit,
                    awaits_input: false,
                },
            };
            verdict.calls.push(CallResult {
                record,
                exit: Some(response.exit.into()),
                failure: None,
            });
            verdict.steps.push(StepResult {
                line: 0,
                expectation: expectation.clone(),
                count: 1,
            });
        }
        verdict
    }
}
