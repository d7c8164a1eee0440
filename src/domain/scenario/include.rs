//! What a scenario takes from the files that it includes.

use std::collections::BTreeSet;
use std::path::Path;

use super::document::{Scenario, Step};
use super::meta::{Meta, add_new};
use crate::domain::text::Bytes;

impl Scenario {
    /// Makes an included scenario's steps mean the same in another file. `folder` leads from that file's folder to its own.
    pub fn made_portable(mut self, folder: &Path) -> Self {
        for path in self.fixture_paths() {
            *path = Bytes::from_os(folder.join(path.path()));
        }
        for step in self.steps.iter_mut().chain(&mut self.stubs) {
            step.response.template.get_or_insert(self.meta.template);
        }
        for step in &mut self.steps {
            step.expectation.take_shared_criteria(&self.meta);
        }
        self
    }

    /// Takes what an include among the steps brings besides the steps. What this scenario says itself stands.
    pub fn take_variables(&mut self, included: &Meta) {
        for (name, value) in &included.vars {
            self.meta
                .vars
                .entry(name.clone())
                .or_insert_with(|| value.clone());
        }
        for (name, path) in &included.dirs {
            let own = self.meta.dirs.entry(name.clone());
            own.or_insert_with(|| path.clone());
        }
        add_new(&mut self.meta.redact_env, &included.redact_env);
        add_new(&mut self.meta.deny_env_vars, &included.deny_env_vars);
    }

    /// Takes what a top-level include brings.
    pub fn take_settings(&mut self, included: &Scenario) {
        self.take_variables(&included.meta);
        add_new(&mut self.meta.intercept, &included.meta.intercept);
        add_new(&mut self.meta.absent, &included.meta.absent);
        let (own, theirs) = (&mut self.meta, &included.meta);
        for (key, known, rules) in [
            ("passthrough", &mut own.passthrough, &theirs.passthrough),
            ("never", &mut own.never, &theirs.never),
        ] {
            for (rule, span) in rules.iter().zip(included.origin.items(key)) {
                if !known.contains(rule) {
                    known.push(rule.clone());
                    self.origin.fields.push((key, span));
                }
            }
        }
        // Two includes may both include a third.
        let start_of = |stub: &Step| stub.origin.span.map(|span| (span.file, span.start));
        let known: BTreeSet<_> = self.stubs.iter().map(start_of).collect();
        let new = included
            .stubs
            .iter()
            .filter(|stub| !known.contains(&start_of(stub)));
        self.stubs.extend(new.cloned());
    }
}
