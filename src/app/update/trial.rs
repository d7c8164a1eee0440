//! Runs a script once for an update: under a recording, whose tools are stand-ins that know the steps.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;

use crate::app::intercept::{failure_note, sighting_note};
use crate::app::record_inputs::note_leftovers;
use crate::app::services::Services;
use crate::app::start::{self, StartOptions};
use crate::app::supervise::{CannotSeal, Supervision};
use crate::domain::recording::{
    RecordedCall, RecordingSettings, RunFacts, Watch, note_temporary_entries,
};
use crate::domain::replay::{Entry, environment_for_script};
use crate::domain::scenario::{SealMode, repository_above};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::domain::update::{Guide, Sighting};
use crate::domain::validation::ValidScenario;
use crate::ports::{Ended, Launch, OpenSession, Recording, RunError};

#[derive(Debug, thiserror::Error)]
pub enum TrialError {
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error(transparent)]
    Run(#[from] RunError),
    #[error(transparent)]
    Seal(#[from] CannotSeal),
}

pub struct Trial<'a> {
    pub services: &'a Services<'a>,
    pub scenario: &'a ValidScenario,
    pub argv: &'a [OsString],
    pub start: StartOptions,
    pub launch: Launch,
    pub watch: Watch,
}

pub struct Tried {
    pub recording: Box<dyn Recording>,
    pub ended: Ended,
    pub facts: RunFacts,
    pub calls: Vec<RecordedCall>,
    /// There is one for each call.
    pub sightings: Vec<Sighting>,
    /// Why the first call that could not be answered was not.
    pub failure: Option<String>,
    pub journal: Vec<Entry>,
    pub warnings: Vec<String>,
}

impl Tried {
    pub fn has_silenced_calls(&self) -> bool {
        self.sightings.iter().any(Sighting::was_silenced)
    }
}

impl Trial<'_> {
    /// `guide` need not name its session yet.
    pub fn run(&self, guide: Guide) -> Result<Tried, TrialError> {
        // The session has no intercepts, and must not claim the guard that goes by the recording's name.
        let mut holder = self.services.clone();
        holder.key.id += "-steps";
        let session = start::start(&holder, &self.start, self.scenario.clone(), &[], true)?;
        let tried = self.run_with(&*session, guide);
        // Windows removes no file that is open.
        drop(session);
        if let Err(error) = holder.sessions.remove(&holder.key) {
            holder.console.note(&format!("warning: {error}"));
        }
        tried
    }

    fn run_with(&self, session: &dyn OpenSession, mut guide: Guide) -> Result<Tried, TrialError> {
        let (services, meta) = (self.services, self.scenario.meta());
        let name = services.programs.bare_name(&self.argv[0]);
        let commands = start::commands_of(services, &self.start, self.scenario, Some(&name));
        let seal = self.start.seal.or(meta.seal).unwrap_or(SealMode::Auto);
        let mut supervision = Supervision::choose(services, seal, meta, &commands)?;
        supervision.launch = self.launch.clone();

        let mut facts = self.survey()?;
        guide.session = Bytes::from_os(session.intercepts());
        let recording = services.recordings.begin(RecordingSettings {
            watch: self.watch.clone(),
            places: facts.places.clone(),
            environment: facts.environment.clone(),
            unrecorded: BTreeSet::new(),
            scenario: Default::default(),
            recorder: facts.recorder,
            file_time: facts.file_time,
            guide: Some(serde_json::to_value(guide).map_err(AdapterError::new)?),
            pty: meta.recorded.as_ref().is_some_and(|recorded| recorded.pty),
        })?;
        let intercepts = recording.intercepts();
        services.installer.install(&intercepts, &commands)?;
        let mut inside =
            services.behind(intercepts, recording.make_guard(&commands), &meta.absent)?;
        services.apply_settings(meta, &mut inside);
        let only_command = match self.scenario.steps() {
            [only] => Some(only.expectation.command()),
            _ => None,
        };
        let argv = supervision.intercepted_argv(services, self.argv, only_command);
        let ended = supervision.run(services, &argv, &inside)?;
        facts.ended = recording.recorder().now();

        let mut calls = recording.calls()?;
        note_leftovers(services.files, &mut calls);
        note_temporary_entries(&calls, recording.spool(), &mut facts)?;
        let (sightings, failure) = read_notes(&*recording, &calls);
        forget_unchecked_input(&mut calls, &sightings);
        let journal = session.state().journal()?;
        Ok(Tried {
            failure: ended.refused.clone().or(session.lost_call()).or(failure),
            warnings: supervision.warnings(&ended),
            journal: journal.into_iter().map(|(_, entry)| entry).collect(),
            recording,
            ended,
            facts,
            calls,
            sightings,
        })
    }

    /// The repository is named unasked, as in a recording.
    fn survey(&self) -> Result<RunFacts, AdapterError> {
        let (services, meta) = (self.services, self.scenario.meta());
        let mut named = meta.clone();
        if let Some(folder) = repository_above(&services.places, services.files) {
            named
                .dirs
                .entry(folder.name.clone())
                .or_insert(folder.portable_path());
        }
        let places = start::places_for(services, &self.start, &named)?;
        let mut facts = services.recordings.survey(self.argv, places);
        facts.environment = environment_for_script(meta, services.environment);
        Ok(facts)
    }
}

/// The part that was read before giving up says nothing of what the tool would read.
fn forget_unchecked_input(calls: &mut [RecordedCall], sightings: &[Sighting]) {
    for (call, sighting) in calls.iter_mut().zip(sightings) {
        if sighting.has_unchecked_input
            && let Some(end) = &mut call.end
        {
            end.unread = usize::MAX;
        }
    }
}

fn read_notes(
    recording: &dyn Recording,
    calls: &[RecordedCall],
) -> (Vec<Sighting>, Option<String>) {
    let read = |name: String| io::read_to_string(recording.spool().blob(&name.into()).ok()?).ok();
    let mut sightings = Vec::new();
    let mut failure = None;
    for RecordedCall { start, .. } in calls {
        failure = failure.or_else(|| read(failure_note(&start.id)));
        let sighting =
            read(sighting_note(&start.id)).and_then(|note| serde_json::from_str(&note).ok());
        if sighting.is_none() {
            failure.get_or_insert(format!(
                "a call of {} was ended before it could be matched",
                start.argv[0]
            ));
        }
        sightings.push(sighting.unwrap_or_default());
    }
    (sightings, failure)
}
