//! The stages that every recording goes through, whoever runs its commands.

use std::ffi::OsString;
use std::time::Duration;

use super::again::EarlierRules;
use super::check::Check;
use super::finished::FinishedRun;
use super::options::{BadOption, RecordOptions};
use super::outcome::{NotSaved, Recorded};
use super::save::save;
use super::tools::{Tools, refuse_arguments};
use crate::app::run::PlanError;
use crate::app::services::Services;
use crate::app::session::start::StartOptions;
use crate::domain::recording::{CallSettings, RecordedCall, RunFacts, note_temporary_entries};
use crate::domain::scenario::commands::CommandNameError;
use crate::domain::scenario::{
    Allowlist, Meta, NotAllowed, SLEEP, Selection, repository_above, with_dirs,
};
use crate::domain::system::AdapterError;
use crate::domain::workflow::secret_id;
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
    Plan(#[from] PlanError),
}

pub struct RecordingRun {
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

impl RecordingRun {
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
        options.check_variables(services.environment)?;
        let mut facts = services.recordings.survey(argv, services.places.clone());
        facts.environment = services.environment.vars().into_iter().collect();
        facts.is_for_runner = argv.is_empty();
        facts.step_secrets = options.with.keys().filter_map(|it| secret_id(it)).collect();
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
    pub fn choose_tools(
        &mut self,
        services: &Services,
        started: Option<&str>,
    ) -> Result<Tools, NotAllowed> {
        Tools::choose(services, &mut self.meta, started, &self.allowlist)
    }

    pub fn begin(
        &self,
        services: &Services,
        keeps_clock: bool,
    ) -> Result<Box<dyn Recording>, AdapterError> {
        let settings = CallSettings {
            watch: self.options.watch(),
            places: self.facts.places.clone(),
            // By now this has what GitHub's runner would give a step, which is not the step's own doing.
            environment: services.environment.vars().into_iter().collect(),
            keeps_clock,
            recorder: self.facts.recorder,
            file_time: self.facts.file_time,
            pty: self.options.settings.pty,
            ..CallSettings::default()
        };
        services.recordings.begin(services.key.name(), settings)
    }

    /// Begins the recording, with an intercept in front of each tool.
    pub fn intercept(
        &self,
        services: &Services,
        tools: &Tools,
    ) -> Result<(Box<dyn Recording>, SessionEnvironment), AdapterError> {
        let recording = self.begin(services, tools.keeps_clock)?;
        let intercepts = recording.intercepts();
        services.installer.install(&intercepts, &tools.all)?;
        let inside = services.behind(intercepts, recording.make_guard(&tools.all), &[])?;
        Ok((recording, inside))
    }

    /// The calls to make steps of. The facts gain what the run has shown.
    fn calls(
        &mut self,
        services: &Services,
        recording: &dyn Recording,
        ended: &Ended,
    ) -> Result<Vec<RecordedCall>, NotSaved> {
        if let Some(reason) = &ended.seal.refused {
            return Err(NotSaved::Incomplete(AdapterError::new(reason)));
        }
        let mut calls = recording.calls().map_err(NotSaved::Incomplete)?;
        // A tool that is recorded directly may be meant to run until it is interrupted.
        if let Some(interrupted_at) = ended.interrupted_at
            && !self.options.commands().is_empty()
        {
            calls.retain(|call| had_finished(call, interrupted_at));
        }
        let may_be_empty = self.options.settings.allow_empty && ended.interrupted_at.is_none();
        if calls.is_empty() && !may_be_empty {
            return Err(NotSaved::NoCalls);
        }
        self.facts.ended = services.recordings.now();
        self.facts.activity = ended.seal.activity.clone();
        self.facts.dates = recording.dates().map_err(NotSaved::Incomplete)?;
        note_temporary_entries(&calls, recording.store(), &mut self.facts)
            .map_err(NotSaved::Incomplete)?;
        Ok(calls)
    }

    /// The code may have reached such a tool in a way that no intercept sees.
    fn uncalled(&self, calls: &[RecordedCall]) -> Vec<String> {
        let is_called = |name: &str| calls.iter().any(|call| call.is_to(name));
        let names = Selection(&self.meta.intercept).names();
        names
            .filter(|name| *name != SLEEP && !is_called(name))
            .map(String::from)
            .collect()
    }

    pub fn save(mut self, services: &Services, ran: Ran, check: Option<&Check>) -> Recorded {
        let Ran {
            recording,
            ended,
            sealed,
        } = ran;
        let calls = self.calls(services, &*recording, &ended);
        let uncalled = self.uncalled(calls.as_deref().unwrap_or_default());
        let saved = calls.and_then(|calls| {
            let finished = FinishedRun {
                services,
                options: &self.options,
                recording: &*recording,
                argv: &self.argv,
                ended: &ended,
                meta: self.meta,
                facts: self.facts,
                calls,
            };
            save(&finished, check)
        });
        if let Ok(saved) = &saved {
            self.warnings
                .extend(saved.composition.warnings.iter().cloned());
        }
        Recorded {
            ended,
            sealed,
            warnings: self.warnings,
            uncalled,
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

/// A call that the script itself had signalled before the interruption is part of the recording.
fn had_finished(call: &RecordedCall, interrupted_at: Duration) -> bool {
    call.end
        .as_ref()
        .is_some_and(|end| !end.signalled || end.at < interrupted_at)
}
