//! Runs a command for real and stores its calls as a scenario.

use crate::domain::limits::KEPT_STREAM_BYTES;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Read;

use super::record_again::{EarlierRules, take_up_settings};
use super::record_call::record_call;
use super::record_check::Rehearsal;
use super::record_options::{BadOption, RecordOptions};
use super::record_save::FinishedRun;
use super::recorded::Recorded;
use super::services::Services;
use super::start::StartOptions;
use super::supervise::{CannotSeal, Supervision};
use super::watched::{Watched, leave_unrecorded_alone, note_late_arrivals};
use crate::domain::recording::{Channel, RecordingSettings, RunFacts};
use crate::domain::scenario::commands::{self, CommandNameError};
use crate::domain::scenario::{Allowlist, Meta, NotAllowed, SealMode, repository_above, with_dirs};
use crate::domain::system::{AdapterError, KeptStream};
use crate::ports::{Ended, Recording, RunError, ScriptInput, ScriptOutput};

/// Why the command did not run.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error(transparent)]
    Option(#[from] BadOption),
    #[error(transparent)]
    Earlier(#[from] EarlierRules),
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

/// A recording that has not begun.
struct Recorder<'a> {
    services: &'a Services<'a>,
    argv: &'a [OsString],
    options: &'a RecordOptions,
    allowlist: Allowlist,
    meta: Meta,
    facts: RunFacts,
    warnings: Vec<String>,
}

struct Ran {
    recording: Box<dyn Recording>,
    ended: Ended,
    sealed: bool,
}

/// `start` is for the replays of a check, and bounds the commands that may be recorded.
pub fn record(
    services: &Services,
    argv: &[OsString],
    asked: &RecordOptions,
    start: &StartOptions,
) -> Result<Recorded, RecordError> {
    let started = services.programs.bare_name(&argv[0]);
    let options = &take_up_settings(services, asked, &started)?;
    let mut meta = options.meta(&services.file)?;
    // A bad rule is refused before anything runs for real.
    options.rules(meta.clone(), services.environment)?;
    let mut facts = services.recordings.survey(argv, services.places.clone());
    facts.environment = services.environment.vars().into_iter().collect();
    name_folders(services, options, &mut facts, &mut meta)?;
    let mut rehearsal = None;
    if options.check {
        rehearsal = Some(Rehearsal::prepare(services, argv, start, &facts)?);
    }

    let mut recorder = Recorder {
        services,
        argv,
        options,
        allowlist: Allowlist::new(&meta, start.allowed_commands.as_deref()),
        meta,
        facts,
        warnings: Vec::new(),
    };
    let Ran {
        recording,
        ended,
        sealed,
    } = if options.commands.is_empty() {
        recorder.run_tool(&started)?
    } else {
        recorder.run_script(&started)?
    };
    let Recorder {
        meta,
        mut facts,
        mut warnings,
        ..
    } = recorder;
    facts.ended = recording.recorder().now();
    if let Some(rehearsal) = &mut rehearsal {
        rehearsal.note_run(&ended, &facts, recording.unrecorded());
    }
    let finished = FinishedRun {
        services,
        options,
        recording: &*recording,
        argv,
        ended: &ended,
        meta,
        facts,
    };
    let saved = finished.save(rehearsal);
    if let Ok(saved) = &saved {
        warnings.extend(saved.composition.warnings.iter().cloned());
    }
    Ok(Recorded {
        ended,
        sealed,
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

impl Recorder<'_> {
    fn begin(&self, unrecorded: BTreeSet<String>) -> Result<Box<dyn Recording>, AdapterError> {
        self.services.recordings.begin(RecordingSettings {
            watch: self.options.watch(),
            places: self.facts.places.clone(),
            environment: self.facts.environment.clone(),
            unrecorded,
            scenario: Default::default(),
            recorder: self.facts.recorder,
            file_time: self.facts.file_time,
            guide: None,
            pty: self.options.pty,
        })
    }

    /// The command is itself the one step.
    fn run_tool(&self, name: &str) -> Result<Ran, RecordError> {
        let Services {
            files, environment, ..
        } = *self.services;
        commands::check_name(name.as_bytes())?;
        self.allowlist.check(name)?;
        let recording = self.begin(BTreeSet::new())?;
        let mut ended = record_call(recording.recorder(), files, environment, name, self.argv)?;
        ended.streams.stdin = input_of_only_call(&*recording).unwrap_or_default();
        Ok(Ran {
            recording,
            ended,
            sealed: false,
        })
    }

    fn run_script(&mut self, started: &str) -> Result<Ran, RecordError> {
        let services = self.services;
        let watched = Watched::choose(
            services,
            &mut self.meta,
            started,
            &self.allowlist,
            &mut self.warnings,
        )?;
        // Real tools may need rights that the seal withholds, so it is used only if it is asked for.
        let seal = self.options.seal.unwrap_or(SealMode::Off);
        let mut supervision = Supervision::choose(services, seal, &self.meta, &watched.all)?;
        supervision.launch.input = ScriptInput::Kept;
        if self.options.expect_output {
            supervision.launch.output = ScriptOutput::Shown;
        }
        let recording = self.begin(watched.unrecorded)?;
        let intercepts = recording.intercepts();
        services.installer.install(&intercepts, &watched.all)?;
        let inside = services.behind(intercepts, recording.make_guard(&watched.all), &[])?;
        let argv = supervision.intercepted_argv(services, self.argv, None);
        let ended = supervision.run(services, &argv, &inside)?;

        self.warnings.extend(supervision.warnings(&ended));
        self.warnings.extend(leave_unrecorded_alone(
            &mut self.meta,
            recording.unrecorded(),
        ));
        self.warnings
            .extend(note_late_arrivals(services, &mut self.meta));
        Ok(Ran {
            recording,
            ended,
            sealed: supervision.sealed,
        })
    }
}

/// A log that cannot be read is reported when the recording is saved.
fn input_of_only_call(recording: &dyn Recording) -> Option<KeptStream> {
    let call = recording.calls().ok()?.pop()?;
    let offered = recording
        .spool()
        .stream(&call.start.id, Channel::Stdin)
        .ok()?;
    let mut input = Vec::new();
    offered
        .take(KEPT_STREAM_BYTES as u64 + 1)
        .read_to_end(&mut input)
        .ok()?;
    let mut kept = KeptStream::default();
    kept.append(&input);
    Some(kept)
}
