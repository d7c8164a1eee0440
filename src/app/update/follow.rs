//! Makes a recording of the run, and revises the scenario by it.

use std::collections::BTreeMap;

use super::context::Update;
use super::options::UpdateError;
use super::trial::Tried;
use crate::app::services::Services;
use crate::domain::pattern::Variables;
use crate::domain::recording::{
    Composition, FixtureSink, Invocation, KnownCaptures, StubPrefix, compose,
};
use crate::domain::scenario::{OTHER_VARIABLES, Run, add_new, repository_above};
use crate::domain::system::Overlay;
use crate::domain::text::{Bytes, command_line};
use crate::domain::update::{Contents, Observed, Placing, RealCalls, known_captures, revise};

impl Update<'_> {
    /// Gives the diff.
    pub(super) fn follow(
        &self,
        there: &Services,
        tried: &Tried,
        placing: &Placing,
    ) -> Result<String, UpdateError> {
        let changes = Vec::from_iter(tried.facts.environment.clone());
        let environment = &Overlay {
            base: there.environment,
            changes: &changes,
        };
        let as_script = Services {
            environment,
            ..there.clone()
        };
        let sources = self.parsed.findings.sources.files();
        let known = known_captures(sources.iter().map(|file| &*file.text), &tried.journal);
        let follows_output = self.options.command.is_none() && !tried.has_silenced_calls();

        let files = if follows_output {
            self.left_files(&as_script, tried)
        } else {
            BTreeMap::new()
        };

        let mut draft = tried.recording.draft();
        let recording = self.compose(&as_script, tried, &known, &files, &mut *draft)?;
        let mut meta = self.valid.meta().clone();
        meta.dirs.extend(recording.scenario.meta.dirs.clone());
        let revision = revise(&Observed {
            placing,
            recording: &recording,
            known: &known,
            journal: &tried.journal,
            streams: follows_output.then_some(&tried.ended.streams),
            files: &files,
            variables: &Variables::new(&meta, &tried.facts.places, environment),
            contents: Contents {
                old: there.fixtures,
                fresh: &*draft,
            },
            yaml: there.yaml,
        })?;
        let diff = self.write(revision, &*draft)?;
        if !diff.is_empty() && self.options.real_calls != RealCalls::None {
            for warning in &recording.warnings {
                there.console.note(&format!("warning: {warning}"));
            }
        }
        if !diff.is_empty() {
            for (sighting, step) in tried.sightings.iter().zip(&recording.scenario.steps) {
                if sighting.has_unchecked_input {
                    let call = command_line(&step.expectation.argv);
                    there.console.note(&format!("warning: the input of {call} is not checked, since it is shared or did not end; if the tool reads it, add stdin to the step"));
                }
            }
        }
        Ok(diff)
    }

    /// What a recording of the run would say, with one step for each call.
    fn compose(
        &self,
        there: &Services,
        tried: &Tried,
        known: &KnownCaptures,
        files: &BTreeMap<Bytes, Bytes>,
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
        let calls = tried.calls.iter().zip(&tried.sightings);
        let new_stubs = calls.filter(|(_, sighting)| sighting.is_new_stub);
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
            tried.recording.spool(),
            &tried.facts,
            rules,
            sink,
        )?)
    }
}
