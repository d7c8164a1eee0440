//! Makes a recording of the run, and revises the scenario by it.

use std::collections::BTreeMap;

use super::options::{Pass, Update, UpdateError};
use crate::app::intercept::look;
use crate::app::record::probe::Probed;
use crate::app::services::Services;
use crate::app::session::validate::require_valid_branches;
use crate::domain::pattern::{Scope, Variables, filled_in};
use crate::domain::recording::{
    Composition, Findings, FixtureSink, Invocation, KnownCaptures, Left, Samples, StartSurvey,
    StubPrefix, compose,
};
use crate::domain::replay::{Call, FileFacts, MemoryProgress, Progress, Question};
use crate::domain::scenario::{
    FileCheck, OTHER_VARIABLES, Run, Scenario, add_new, project_root, repository_above,
    with_home_variable,
};
use crate::domain::system::{AdapterError, Overlay};
use crate::domain::text::{Bytes, command_line};
use crate::domain::update::{
    Contents, FixtureChanges, Observed, Placing, RealCalls, Revision, known_captures, revise,
};

pub enum Followed {
    Diff(String),
    /// Only a second run can show which of these texts are random.
    Unsure(Samples),
}

impl Update<'_> {
    /// `earlier` has the texts of the run before, if this is that second run.
    pub(super) fn follow(
        &self,
        there: &Services,
        tried: &Probed,
        placing: &Placing,
        earlier: Option<&Samples>,
    ) -> Result<Followed, UpdateError> {
        let variables = tried.facts.environment.clone().into_iter();
        let changes = variables.map(|(name, value)| (name, Some(value))).collect();
        let environment = &Overlay {
            base: there.environment,
            changes: &changes,
        };
        let as_script = Services {
            environment,
            ..there.clone()
        };
        let sources = self.parsed.problems.sources.files();
        let known = known_captures(sources.iter().map(|file| &*file.text), &tried.journal);
        let follows_output = self.options.command.is_none() && !tried.has_silenced_calls();

        let files = if follows_output {
            self.left_files(&as_script, tried)
        } else {
            BTreeMap::new()
        };

        let samples = samples_of(tried)?;
        let mut findings = findings_of(&as_script, tried, &samples);
        if self.options.pass == Pass::RandomValues {
            let Some(earlier) = earlier else {
                return Ok(Followed::Unsure(samples));
            };
            samples.note_random_values(earlier, &tried.facts, &mut findings.evidence);
            if !findings.evidence.has_learned() {
                return Ok(Followed::Diff(String::new()));
            }
        }
        let mut draft = tried.recording.draft();
        let recording =
            self.compose(&as_script, tried, &known, (&files, &findings), &mut *draft)?;
        let mut meta = self.valid.meta().clone();
        meta.dirs.extend(recording.scenario.meta.dirs.clone());
        let mut revision = revise(&Observed {
            placing,
            recording: &recording,
            known: &known,
            journal: &tried.journal,
            streams: follows_output.then_some(&tried.ended.streams),
            files: &files,
            left: tried.left.as_deref().filter(|_| follows_output),
            own_outputs: [
                tried.ended.streams.stdout.pipe,
                tried.ended.streams.stderr.pipe,
            ],
            variables: &Variables::new(&meta, &tried.facts.places, environment),
            contents: Contents {
                old: there.fixtures,
                fresh: &*draft,
            },
            yaml: there.yaml,
        })?;
        if self.options.pass == Pass::LeftFiles {
            revision = revision.of_files_only(&self.parsed.scenario);
        }
        let diff = self.write(revision, &*draft)?;
        if !diff.is_empty() && self.options.real_calls != RealCalls::None {
            for warning in &recording.warnings {
                there.console.note(&format!("warning: {warning}"));
            }
        }
        if !diff.is_empty() {
            for (call_match, step) in tried.matches.iter().zip(&recording.scenario.steps) {
                if call_match.has_unchecked_input {
                    let call = command_line(&step.expectation.argv);
                    there.console.note(&format!("warning: the input of {call} is not checked, since it is shared or did not end; if the tool reads it, add stdin to the step"));
                }
            }
        }
        Ok(Followed::Diff(diff))
    }

    /// What a recording of the run would say, with one step for each call.
    fn compose(
        &self,
        there: &Services,
        tried: &Probed,
        known: &KnownCaptures,
        (files, findings): (&BTreeMap<Bytes, Bytes>, &Findings),
        sink: &mut dyn FixtureSink,
    ) -> Result<Composition, UpdateError> {
        let mut meta = self.valid.meta().clone();
        if let Some(folder) = repository_above(&there.places, there.files) {
            meta.dirs
                .entry(folder.name.clone())
                .or_insert(folder.portable_path());
        }
        for step in self.valid.steps() {
            let names = step
                .expectation
                .env
                .keys()
                .chain(&step.expectation.unset_env);
            let names = names.filter(|name| *name != OTHER_VARIABLES).cloned();
            add_new(&mut meta.watch_env, &Vec::from_iter(names));
        }
        let mut rules = self.settings.rules(meta, there.environment)?;
        let calls = tried.calls.iter().zip(&tried.matches);
        let new_stubs = calls.filter(|(_, call_match)| call_match.is_new_stub);
        rules.stubs = new_stubs
            .map(|(call, _)| StubPrefix(call.start.argv.clone()))
            .collect();
        rules.known = Some(known.clone());
        rules.invocation = Some(Invocation {
            run: Run::default(),
            exit: tried.ended.exit.code(),
            streams: tried.ended.streams.clone(),
            expects_output: true,
            files: files.clone(),
        });
        Ok(compose(
            &tried.calls,
            tried.recording.store(),
            &tried.facts,
            rules,
            findings,
            sink,
        )?)
    }
}

fn samples_of(tried: &Probed) -> Result<Samples, AdapterError> {
    let (files, streams) = (
        tried.left.as_deref().unwrap_or_default(),
        &tried.ended.streams,
    );
    let (mut samples, _) = Samples::of_left(files, files);
    for (index, call) in tried.calls.iter().enumerate() {
        samples.add_call(index, call, call, tried.recording.store())?;
    }
    samples.add_streams(streams, streams);
    samples.add_written(&streams.written);
    Ok(samples)
}

/// What one run can show: the files that it leaves, and which contents are copies of the project's.
fn findings_of(there: &Services, tried: &Probed, samples: &Samples) -> Findings {
    let project = project_root(&there.places, there.files).unwrap_or_default();
    let project = project.path();
    let survey = StartSurvey::new(there.files, &tried.facts, &tried.calls, &project);
    let mut findings = Findings::default();
    for content in survey.copies(&Vec::from_iter(samples.kept_contents())) {
        findings.evidence.note_copy(content);
    }
    let mut files = tried.left.clone().unwrap_or_default();
    survey.keep_chosen_access(&mut files);
    findings.left = Some(Left {
        files,
        missing: Vec::new(),
        is_complete: true,
        at: tried.facts.ended,
    });
    findings
}

impl Update<'_> {
    /// The keys are the paths as they are written. A file that cannot be read is left out.
    pub(super) fn left_files(&self, there: &Services, tried: &Probed) -> BTreeMap<Bytes, Bytes> {
        let places = &tried.facts.places;
        let variables = Variables::new(self.valid.meta(), places, there.environment);
        let mut progress = MemoryProgress::default();
        for entry in &tried.journal {
            progress.apply(entry);
        }
        let captured = |name: &str| (&progress as &dyn Progress).captured(name);
        let scope = Scope::new(&variables, &captured);
        let folder = places.workdir.first().cloned().unwrap_or_default();

        let mut files = BTreeMap::new();
        for file in self.parsed.scenario.expect.iter().flat_map(|it| &it.files) {
            let can_follow = matches!(
                file.check,
                FileCheck::Content(_) | FileCheck::Data(_) | FileCheck::Sha256(_)
            );
            let Ok(named) = filled_in(&scope, &with_home_variable(&file.path)) else {
                continue;
            };
            let path = folder.path().join(named.text.path());
            // An entry for a file that should be absent tells that its check no longer holds.
            let is_stale = named.varies || there.files.state(&path).is_some();
            if is_stale && file.is_clean_up() {
                files.insert(file.path.clone(), Bytes::default());
            }
            // Opening a named pipe would wait for a writer.
            if !can_follow || named.varies || there.workspace.is_special(&path) {
                continue;
            }
            let mut call = Call::default();
            look(
                there.workspace,
                &mut call,
                path,
                Question::Content,
                Default::default(),
            );
            if let Some(FileFacts::Content(content)) = call.files.into_values().next() {
                files.insert(file.path.clone(), content);
            }
        }
        files
    }
}

impl Update<'_> {
    pub(super) fn write(
        &self,
        mut revision: Revision,
        staged: &dyn FixtureSink,
    ) -> Result<String, UpdateError> {
        let (services, old) = (self.services, &self.parsed.scenario);
        if revision.scenario == *old && !self.was_scrubbed {
            return Ok(String::new());
        }
        self.note_rules(&mut revision.scenario);
        let folder = self.editor.fixture_folder();
        let fixtures =
            FixtureChanges::settle(old, &mut revision.scenario, &folder, services.fixtures);
        let (edit, patched) = self
            .editor
            .prepare(self.parsed, &revision, fixtures, staged)?;
        require_valid_branches(patched, edit.fixtures(), services.renderers)
            .map_err(UpdateError::InvalidResult)?;
        let diff = edit.diff()?;
        if self.options.writes {
            edit.commit()?;
        }
        Ok(diff)
    }

    /// The next recording must have the same rules, and be given the `--redact` patterns again.
    fn note_rules(&self, scenario: &mut Scenario) {
        let asked = &self.options.redaction;
        add_new(&mut scenario.meta.redact_env, &asked.redact_env);
        if !asked.settings.redact_json.is_empty() {
            let recorded = scenario.meta.recorded.get_or_insert_default();
            add_new(&mut recorded.redact_json, &asked.settings.redact_json);
        }
        let count = self.options.redaction.redact.len();
        if count > 0 {
            scenario
                .meta
                .recorded
                .get_or_insert_default()
                .redact_patterns = count;
        }
    }
}
