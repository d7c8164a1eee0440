//! Runs a script under a recording whose tools are stand-ins that know a scenario's steps. Unlike a
//! replay, it goes on past a call that does not fit, and so shows all that differs.

use std::io;

use crate::app::intercept::{failure_note, match_note};
use crate::app::run::{Intercepted, RunPlan};
use crate::app::services::Services;
use crate::app::session::start;
use crate::app::session::verify::backups_warning;
use crate::domain::files::LeftEntry;
use crate::domain::recording::{
    CallSettings, IDENTITY_PROGRAMS, LeftFile, RecordedCall, RunFacts, Watch,
    note_temporary_entries,
};
use crate::domain::redaction::Redactor;
use crate::domain::replay::{Entry, environment_for_script};
use crate::domain::scenario::repository_above;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::domain::update::{CallMatch, UpdatePlan};
use crate::domain::validation::ValidScenario;
use crate::ports::{Ended, OpenSession, Recording, RunError};

#[derive(Debug, thiserror::Error)]
pub enum ProbeError {
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error(transparent)]
    Run(#[from] RunError),
}

pub struct Probe<'a> {
    pub services: &'a Services<'a>,
    pub scenario: &'a ValidScenario,
    pub plan: &'a RunPlan<'a>,
    pub watch: Watch,
    /// The script gets the second of each of these names for the first.
    pub aliases: Vec<(Bytes, Bytes)>,
    pub finds_left_files: bool,
}

pub struct Probed {
    pub recording: Box<dyn Recording>,
    pub ended: Ended,
    pub facts: RunFacts,
    pub calls: Vec<RecordedCall>,
    /// There is one for each call.
    pub matches: Vec<CallMatch>,
    /// Why the first call that could not be answered was not.
    pub failure: Option<String>,
    /// What the barrier refused first.
    pub refusal: Option<String>,
    pub left: Option<Vec<LeftFile>>,
    pub journal: Vec<Entry>,
    pub warnings: Vec<String>,
}

impl Probed {
    pub fn has_silenced_calls(&self) -> bool {
        self.matches.iter().any(CallMatch::was_silenced)
    }
}

impl Probe<'_> {
    /// `plan` need not name its session yet.
    pub fn run(&self, plan: UpdatePlan) -> Result<Probed, ProbeError> {
        // The session has no intercepts, and must not claim the guard that goes by the recording's name.
        let mut holder = self.services.clone();
        holder.key.id += "-steps";
        let session = start::start(&holder, &self.plan.start, self.scenario.clone(), &[], true)?;
        let tried = self.run_with(&*session, plan);
        // Windows removes no file that is open.
        drop(session);
        if let Err(error) = holder.sessions.remove(&holder.key) {
            holder.console.note(&format!("warning: {error}"));
        }
        tried
    }

    fn run_with(
        &self,
        session: &dyn OpenSession,
        mut plan: UpdatePlan,
    ) -> Result<Probed, ProbeError> {
        let (services, meta) = (self.services, self.scenario.meta());
        let name = services.programs.bare_name(&self.plan.argv[0]);
        let mut commands =
            start::commands_of(services, &self.plan.start, self.scenario, Some(&name));
        let mut aliased_programs = services.programs.among(&IDENTITY_PROGRAMS);
        aliased_programs.retain(|name| !self.aliases.is_empty() && !commands.contains(name));
        let mut installed = start::installed_at_once(&self.plan.start, self.scenario, &commands);
        installed.extend(aliased_programs.iter().cloned());
        commands.extend(aliased_programs.iter().cloned());

        let mut facts = self.survey()?;
        plan.session = Bytes::from_os(session.intercepts());
        let recording = services.recordings.begin(
            services.key.name(),
            CallSettings {
                watch: self.watch.clone(),
                places: facts.places.clone(),
                environment: facts.environment.clone(),
                keeps_clock: meta.clock.is_some(),
                aliased_programs,
                aliases: self.aliases.clone(),
                recorder: facts.recorder,
                file_time: facts.file_time,
                update_plan: Some(serde_json::to_value(plan).map_err(AdapterError::new)?),
                pty: meta.recorded.as_ref().is_some_and(|recorded| recorded.pty),
                ..CallSettings::default()
            },
        )?;
        let intercepts = recording.intercepts();
        services.installer.install(&intercepts, &installed)?;
        let mut inside =
            services.behind(intercepts, recording.make_guard(&installed), &meta.absent)?;
        services.apply_settings(meta, &mut inside);
        inside.second_session = Some(session.intercepts());
        let intercepted = Intercepted {
            meta,
            commands: &commands,
            named: self.scenario.commands(),
            awaited: &[],
            only_command: self.scenario.only_command(),
            inside,
        };
        let at_start = self
            .finds_left_files
            .then(|| self.plan.entries_at_start(services));
        let ended = self.plan.run(services, intercepted)?;
        let left = at_start.map(|at_start| self.plan.left_behind(services, &at_start, &ended));
        let read = |entry: &LeftEntry| LeftFile::of(entry, &facts.places, services.files);
        let left = left.map(|entries| entries.iter().map(read).collect());
        facts.ended = services.recordings.now();
        facts.dates = recording.dates()?;
        facts.activity = ended.seal.activity.clone();

        let mut calls = recording.calls()?;
        note_temporary_entries(&calls, recording.store(), &mut facts)?;
        let (matches, failure) = read_notes(&*recording, &calls);
        forget_unchecked_input(&mut calls, &matches);
        let refusal = ended.barrier.as_ref().and_then(|log| log.refusals.first());
        let redactor = Redactor::for_replay(&meta.redact_env, services.environment);
        let refusal = refusal.map(|refusal| redactor.mask_text(&refusal.to_string()));
        let mut warnings = self.plan.warnings(&ended);
        warnings.extend(backups_warning(session));
        let journal = session.state().journal()?;
        Ok(Probed {
            refusal: refusal.clone(),
            failure: refusal
                .or(ended.seal.refused.clone())
                .or(session.lost_call())
                .or(failure),
            warnings,
            left,
            journal: journal.into_iter().map(|(_, entry)| entry).collect(),
            recording,
            ended,
            facts,
            calls,
            matches,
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
        let places = start::places_for(services, &self.plan.start, &named)?;
        let mut facts = services.recordings.survey(&self.plan.argv, places);
        facts.environment = environment_for_script(meta, services.environment);
        Ok(facts)
    }
}

/// The part that was read before giving up says nothing of what the tool would read.
fn forget_unchecked_input(calls: &mut [RecordedCall], matches: &[CallMatch]) {
    for (call, call_match) in calls.iter_mut().zip(matches) {
        if call_match.has_unchecked_input
            && let Some(end) = &mut call.end
        {
            end.unread = usize::MAX;
        }
    }
}

fn read_notes(
    recording: &dyn Recording,
    calls: &[RecordedCall],
) -> (Vec<CallMatch>, Option<String>) {
    let read = |name: String| io::read_to_string(recording.store().blob(&name.into()).ok()?).ok();
    let mut matches = Vec::new();
    let mut failure = None;
    for RecordedCall { start, .. } in calls {
        failure = failure.or_else(|| read(failure_note(&start.id)));
        let call_match =
            read(match_note(&start.id)).and_then(|note| serde_json::from_str(&note).ok());
        if call_match.is_none() {
            failure.get_or_insert(format!(
                "a call of {} was ended before it could be matched",
                start.argv[0]
            ));
        }
        // The stand-in itself sees only the pipe of the tap.
        matches.push(CallMatch {
            output: start.output,
            ..call_match.unwrap_or_default()
        });
    }
    (matches, failure)
}
