//! A run that has ended, and the scenario that it makes with the findings of a check.

use std::ffi::OsString;
use std::path::PathBuf;

use super::options::RecordOptions;
use super::outcome::NotSaved;
use crate::app::services::Services;
use crate::domain::files::{resolve, way_between};
use crate::domain::recording::{
    ComposeRules, Composition, Findings, FixtureSink, Invocation, RecordedCall, RunFacts, compose,
    learn_all_secrets,
};
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{Meta, Origin, Run, describes_machine, is_standard_program};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::{Ended, Recording};

pub struct FinishedRun<'a> {
    pub services: &'a Services<'a>,
    pub options: &'a RecordOptions,
    pub recording: &'a dyn Recording,
    pub argv: &'a [OsString],
    pub ended: &'a Ended,
    pub meta: Meta,
    pub facts: RunFacts,
    pub calls: Vec<RecordedCall>,
}

impl FinishedRun<'_> {
    /// A run that was cut short, had no command or was itself the one step is no test.
    pub fn is_test(&self) -> bool {
        !self.argv.is_empty()
            && self.ended.interrupted_at.is_none()
            && !self.options.commands().is_empty()
    }

    /// Whether `run.env` has the variable even if no replay needs it. An earlier value must not stay.
    pub fn must_store(&self, name: &String) -> bool {
        self.options.settings.env.contains(name) || self.options.earlier_run.env.contains_key(name)
    }

    /// The findings where there is no check.
    pub fn unchecked_findings(&self) -> Findings {
        let mut findings = Findings::default();
        findings.start.variables = self.facts.environment.clone();
        findings
            .start
            .variables
            .retain(|name, _| self.must_store(name) && !describes_machine(name));
        findings
    }

    /// The programs that ran unrecorded and will run in a test too, apart from the standard ones.
    pub fn other_programs(&self) -> Vec<String> {
        let (Some(script), Some(command)) = (&self.facts.activity, self.argv.first()) else {
            return Vec::new();
        };
        let own_name = self.services.programs.bare_name(command);
        let is_other = |name: &&String| !is_standard_program(name) && **name != own_name;
        script.started.iter().filter(is_other).cloned().collect()
    }

    /// It knows the secrets of the run.
    pub fn redactor(&self) -> Result<Redactor, NotSaved> {
        let mut redactor = self.rules(self.meta.clone())?.redactor;
        learn_all_secrets(
            &self.calls,
            self.recording.store(),
            &self.facts,
            &mut redactor,
        )?;
        Ok(redactor)
    }

    pub fn facts_with(&self, findings: &Findings) -> RunFacts {
        let mut facts = self.facts.clone();
        for name in findings.start.moved.keys() {
            let given = &self.facts.environment[name];
            let path = PathBuf::from_iter(given.path().components());
            let mut spellings = vec![Bytes::from_os(&path)];
            spellings.extend(resolve(self.services.files, &path).map(Bytes::from_os));
            spellings.dedup();
            facts.moved.insert(name.clone());
            facts.places.named.insert(name.clone(), spellings);
        }
        if let Some(left) = &findings.left {
            facts.ended = left.at;
        }
        facts
    }

    /// See `ComposeRules::is_trial`.
    pub fn compose(
        &self,
        findings: &Findings,
        is_trial: bool,
        sink: &mut dyn FixtureSink,
    ) -> Result<Composition, NotSaved> {
        let mut meta = self.meta.clone();
        meta.dirs
            .extend(findings.start.moved.keys().map(|name| (name.clone(), None)));
        let mut options = self.options.clone();
        options
            .settings
            .keep
            .extend(findings.kept_constants.clone());
        if let Some(recorded) = &mut meta.recorded {
            recorded.keep.clone_from(&options.settings.keep);
        }
        let rules = ComposeRules {
            is_trial,
            invocation: self.invocation(),
            ..options
                .rules(meta, self.services.environment)
                .map_err(AdapterError::new)?
        };
        let facts = self.facts_with(findings);
        let mut calls = self.calls.clone();
        for (position, name) in &findings.assigned {
            let value = facts.environment.get(name).cloned();
            calls[*position]
                .start
                .changed_variables
                .insert(name.clone(), value);
        }
        Ok(compose(
            &calls,
            self.recording.store(),
            &facts,
            rules,
            findings,
            sink,
        )?)
    }

    fn rules(&self, meta: Meta) -> Result<ComposeRules, AdapterError> {
        self.options
            .rules(meta, self.services.environment)
            .map_err(AdapterError::new)
    }

    fn invocation(&self) -> Option<Invocation> {
        let workdir = self
            .facts
            .places
            .workdir
            .last()
            .filter(|_| self.is_test())?;
        let (workflow, with) = (self.options.workflow.clone(), self.options.with.clone());
        let words = self.argv.iter().filter(|_| workflow.is_none());
        Some(Invocation {
            run: Run {
                command: words.map(Bytes::from_os).collect(),
                workflow,
                with,
                cwd: way_between(&self.services.scenario_folder, &workdir.path()),
                stdin: Bytes::default(),
                origin: Origin::default(),
                ..self.options.earlier_run.clone()
            },
            exit: self.ended.exit.code(),
            streams: self.ended.streams.clone(),
            files: Default::default(),
            expects_output: self.options.settings.expect_output,
        })
    }
}
