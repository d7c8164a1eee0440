//! The stages that every recording goes through, whoever runs its commands.

use std::collections::BTreeSet;
use std::ffi::OsString;

use super::record_again::EarlierRules;
use super::record_check::Rehearsal;
use super::record_options::{BadOption, RecordOptions};
use super::record_save::FinishedRun;
use super::recorded::Recorded;
use super::services::Services;
use super::start::StartOptions;
use super::supervise::CannotSeal;
use super::watched::{Watched, leave_unrecorded_alone, note_late_arrivals, refuse_arguments};
use crate::domain::recording::{RecordingSettings, RunFacts};
use crate::domain::scenario::commands::CommandNameError;
use crate::domain::scenario::{Allowlist, Meta, NotAllowed, repository_above, with_dirs};
use crate::domain::system::AdapterError;
use crate::ports::{Ended, Recording, RunError, SessionEnvironment};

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

pub struct Recorder {
    /// It is empty if another program runs the commands.
    pub argv: Vec<OsString>,
    pub options: RecordOptions,
    pub allowlist: Allowlist,
    pub meta: Meta,
    pub facts: RunFacts,
    pub warnings: Vec<String>,
}

pub struct Ran {
    pub recording: Box<dyn Recording>,
    pub ended: Ended,
    pub sealed: bool,
}

impl Recorder {
    /// `start` bounds the commands that may be recorded.
    pub fn prepare(
        services: &Services,
        argv: &[OsString],
        options: RecordOptions,
        start: &StartOptions,
    ) -> Result<Self, RecordError> {
        let mut meta = options.meta(&services.file)?;
        // A bad rule is refused before anything runs for real.
        options.rules(meta.clone(), services.environment)?;
        refuse_arguments(services, &meta)?;
        let mut facts = services.recordings.survey(argv, services.places.clone());
        facts.environment = services.environment.vars().into_iter().collect();
        facts.is_hosted = argv.is_empty();
        name_folders(services, &options, &mut facts, &mut meta)?;
        Ok(Self {
            argv: argv.into(),
            options,
            allowlist: Allowlist::new(&meta, start.allowed_commands.as_deref()),
            meta,
            facts,
            warnings: Vec::new(),
        })
    }

    /// `started` is the name of the command that is run, if there is one.
    pub fn choose_commands(
        &mut self,
        services: &Services,
        started: Option<&str>,
    ) -> Result<Watched, NotAllowed> {
        Watched::choose(
            services,
            &mut self.meta,
            started,
            &self.allowlist,
            &mut self.warnings,
        )
    }

    pub fn begin(
        &self,
        services: &Services,
        unrecorded: BTreeSet<String>,
    ) -> Result<Box<dyn Recording>, AdapterError> {
        services.recordings.begin(RecordingSettings {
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

    /// Begins the recording, with an intercept in front of each watched command.
    pub fn intercept(
        &self,
        services: &Services,
        watched: &Watched,
    ) -> Result<(Box<dyn Recording>, SessionEnvironment), AdapterError> {
        let recording = self.begin(services, watched.unrecorded.clone())?;
        let intercepts = recording.intercepts();
        services.installer.install(&intercepts, &watched.all)?;
        let inside = services.behind(intercepts, recording.make_guard(&watched.all), &[])?;
        Ok((recording, inside))
    }

    /// Settles what a replay does about the commands that ran, or may have run, without being recorded.
    pub fn note_unrecorded(&mut self, services: &Services, recording: &dyn Recording) {
        self.warnings.extend(leave_unrecorded_alone(
            &mut self.meta,
            recording.unrecorded(),
        ));
        self.warnings
            .extend(note_late_arrivals(services, &mut self.meta));
    }

    pub fn save(
        mut self,
        services: &Services,
        ran: Ran,
        mut rehearsal: Option<Rehearsal>,
    ) -> Recorded {
        let Ran {
            recording,
            ended,
            sealed,
        } = ran;
        self.facts.ended = recording.recorder().now();
        if let Some(rehearsal) = &mut rehearsal {
            rehearsal.note_run(&ended, &self.facts, recording.unrecorded());
        }
        let finished = FinishedRun {
            services,
            options: &self.options,
            recording: &*recording,
            argv: &self.argv,
            ended: &ended,
            meta: self.meta,
            facts: self.facts,
        };
        let saved = finished.save(rehearsal);
        if let Ok(saved) = &saved {
            self.warnings
                .extend(saved.composition.warnings.iter().cloned());
        }
        Recorded {
            ended,
            sealed,
            warnings: self.warnings,
            saved,
        }
    }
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
