//! Runs a command for real and stores its calls as a scenario.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::iter;
use std::path::PathBuf;
use std::time::Duration;

use super::record_call::record_call;
use super::record_inputs::note_leftovers;
use super::record_options::{BadOption, RecordOptions};
use super::services::Services;
use super::supervise::{CannotSeal, Supervision};
use super::watched::{Watched, leave_unrecorded_alone, note_late_arrivals};
use crate::domain::files::FileView;
use crate::domain::recording::{
    ComposeError, ComposeRules, Composition, RecordedCall, RecordingSettings, RunFacts, compose,
    note_temporary_entries,
};
use crate::domain::replay::{CallRecord, CallResult, ChildResult, Outcome, StepResult, Verdict};
use crate::domain::scenario::commands::{self, CommandNameError};
use crate::domain::scenario::{
    Allowlist, Location, Meta, NotAllowed, RecordedWith, SealMode, Step, repository_above,
    with_dirs,
};
use crate::domain::system::{AdapterError, NOTHING_RECORDED, RECORDED_COMMAND_FAILED, SUCCESS};
use crate::ports::{Destination, Ended, Recording, RunError};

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
    #[error(transparent)]
    Seal(#[from] CannotSeal),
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
    pub sealed: bool,
    pub warnings: Vec<String>,
    pub saved: Result<Saved, NotSaved>,
}

pub struct Saved {
    pub path: PathBuf,
    pub composition: Composition,
    /// A signal came after the command had ended, so no file was replaced.
    pub was_interrupted: bool,
}

pub fn record(
    services: &Services,
    argv: &[OsString],
    options: &RecordOptions,
    allowed_commands: Option<&[String]>,
) -> Result<Recorded, RecordError> {
    let mut rules = options.rules(&services.file, services.environment)?;
    let allowlist = Allowlist::new(&rules.meta, allowed_commands);
    let started = services.programs.bare_name(&argv[0]);
    let mut facts = services.recordings.survey(argv);
    facts.environment = services.environment.vars().into_iter().collect();
    name_folders(services, options, &mut facts, &mut rules.meta)?;
    let mut settings = RecordingSettings {
        watch: options.watch(),
        places: facts.places.clone(),
        environment: facts.environment.clone(),
        unrecorded: BTreeSet::new(),
        scenario: Default::default(),
        recorder: facts.recorder,
        file_time: facts.file_time,
    };
    if options.commands.is_empty() {
        commands::check_name(started.as_bytes())?;
        allowlist.check(&started)?;
        let recording = services.recordings.begin(settings)?;
        let ended = record_call(
            recording.recorder(),
            services.files,
            services.environment,
            &started,
            argv,
        )?;
        facts.ended = recording.recorder().now();
        // A tool that is recorded directly may be meant to run until it is interrupted.
        let saved = save(
            &*recording,
            services.files,
            &mut facts,
            rules,
            &ended,
            None,
            options,
        );
        return Ok(Recorded {
            ended,
            sealed: false,
            warnings: composition_warnings(&saved),
            saved,
        });
    }

    let seal = take_up_seal(services, options, &mut rules.meta);
    let mut warnings = Vec::new();
    let watched = Watched::choose(
        services,
        &mut rules.meta,
        &started,
        &allowlist,
        &mut warnings,
    )?;
    let supervision = Supervision::choose(services, seal, &rules.meta, &watched.all)?;
    settings.unrecorded = watched.unrecorded;
    let recording = services.recordings.begin(settings)?;
    let intercepts = recording.intercepts();
    services.installer.install(&intercepts, &watched.all)?;
    let inside = services.behind(intercepts, recording.make_guard(&watched.all), &[])?;
    let ended = supervision.run(
        services,
        &supervision.intercepted_argv(services, argv, None),
        &inside,
    )?;
    facts.ended = recording.recorder().now();

    warnings.extend(supervision.warnings(&ended));
    warnings.extend(leave_unrecorded_alone(
        &mut rules.meta,
        recording.unrecorded(),
    ));
    warnings.extend(note_late_arrivals(services, &mut rules.meta));
    let saved = save(
        &*recording,
        services.files,
        &mut facts,
        rules,
        &ended,
        ended.interrupted_at,
        options,
    );
    warnings.extend(composition_warnings(&saved));
    Ok(Recorded {
        ended,
        sealed: supervision.sealed,
        warnings,
        saved,
    })
}

/// The repository is named unasked, and stays in `meta.dirs` only if the scenario refers to it.
fn name_folders(
    services: &Services,
    options: &RecordOptions,
    facts: &mut RunFacts,
    meta: &mut Meta,
) -> Result<(), AdapterError> {
    let mut folders = Vec::from_iter(repository_above(&facts.places, services.files));
    folders.extend(options.dirs.iter().cloned());
    for folder in &folders {
        meta.dirs
            .insert(folder.name.clone(), folder.portable_path());
    }
    facts.places = with_dirs(
        &facts.places,
        &meta.dirs,
        &folders,
        services.environment,
        services.files,
    )
    .map_err(AdapterError::new)?;
    Ok(())
}

/// Real tools may need rights that the seal withholds, so it is used only if it is asked for, now
/// or by the recording that this one replaces.
fn take_up_seal(services: &Services, options: &RecordOptions, meta: &mut Meta) -> SealMode {
    let earlier = services.source.read().scenario.meta;
    meta.seal_except = earlier.seal_except;
    let seal = options
        .seal
        .or(earlier.recorded.and_then(|recorded| recorded.seal))
        .unwrap_or(SealMode::Off);
    if seal != SealMode::Off {
        meta.recorded = Some(RecordedWith { seal: Some(seal) });
    }
    seal
}

/// Calls that were still running at `cut_off` are left out.
fn save(
    recording: &dyn Recording,
    files: &dyn FileView,
    facts: &mut RunFacts,
    rules: ComposeRules,
    ended: &Ended,
    cut_off: Option<Duration>,
    options: &RecordOptions,
) -> Result<Saved, NotSaved> {
    if let Some(reason) = &ended.refused {
        return Err(NotSaved::Incomplete(AdapterError::new(reason)));
    }
    let mut calls = recording.calls().map_err(NotSaved::Incomplete)?;
    if let Some(interrupted_at) = cut_off {
        calls.retain(|call| had_finished(call, interrupted_at));
    }
    let may_be_empty = options.allow_empty && ended.interrupted_at.is_none();
    if calls.is_empty() && !may_be_empty {
        return Err(NotSaved::NoCalls);
    }
    note_leftovers(files, &mut calls);
    note_temporary_entries(&calls, recording.spool(), facts).map_err(NotSaved::Incomplete)?;
    let mut draft = recording.draft();
    let mut composition = compose(&calls, recording.spool(), facts, rules, &mut *draft)?;
    let warning = composition.constant_paths.warning(facts, files);
    composition.warnings.extend(warning);
    let destination = match ended.interrupted_at {
        Some(_) => Destination::INTERRUPTED,
        None => Destination::Replace,
    };
    let published = draft.publish(&composition.scenario, destination)?;
    Ok(Saved {
        path: published.path,
        composition,
        was_interrupted: published.was_interrupted,
    })
}

fn composition_warnings(saved: &Result<Saved, NotSaved>) -> Vec<String> {
    match saved {
        Ok(saved) => saved.composition.warnings.clone(),
        Err(_) => Vec::new(),
    }
}

/// A call that the script itself had signalled before the interruption is part of the recording.
fn had_finished(call: &RecordedCall, interrupted_at: Duration) -> bool {
    call.end
        .as_ref()
        .is_some_and(|end| !end.signalled || end.at < interrupted_at)
}

impl Recorded {
    pub fn is_interrupted(&self) -> bool {
        let while_saving = self.saved.as_ref().is_ok_and(|saved| saved.was_interrupted);
        self.ended.interrupted_at.is_some() || while_saving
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
            let call = CallResult {
                record,
                exit: Some(response.exit.into()),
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
