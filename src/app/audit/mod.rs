//! Searches a scenario, its includes and its fixtures for what a recording would leave out, and removes it.

mod calls;
mod fixtures;
mod problem;
mod scrub;

pub use scrub::{has_placeholders, scrub};

use std::collections::BTreeSet;

use bstr::ByteSlice;

use self::calls::learn_steps;
use self::fixtures::{FixtureSearch, fixture_files};
use self::problem::problem;
use crate::domain::files::FileView;
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{FileEffect, FileSource, Fixtures, Problem, Problems, Span};
use crate::domain::text::go_regex;
use crate::domain::validation::{Permissions, validate};
use crate::ports::{Renderers, ScenarioSource};

/// Finds every error and warning. Each secret is an error, which does not show it.
pub fn check_with_secrets(
    source: &dyn ScenarioSource,
    fixtures: &dyn Fixtures,
    files: &dyn FileView,
    renderers: Renderers,
) -> Problems {
    let parsed = source.read();
    let scenario = parsed.scenario.clone();
    let problems = validate(parsed, &Permissions::default(), fixtures, &renderers).problems;
    let paths = fixture_files(&scenario, fixtures, files);
    let steps: Vec<_> = scenario.steps.iter().chain(&scenario.stubs).collect();
    let mut redactor = Redactor::for_credentials();
    let kept = scenario.meta.recorded.iter().flat_map(|it| &it.keep);
    redactor
        .kept
        .extend(kept.flat_map(|source| go_regex::compile(source)));
    let texts = source.texts(&problems.sources);
    learn_steps(&mut redactor, &steps, &texts, &paths, fixtures);
    let mut audit = Audit {
        redactor,
        problems,
        reported: BTreeSet::new(),
    };
    audit.search_sources();
    for (span, text) in &texts {
        audit.search_text(*span, text);
    }
    let mut search = FixtureSearch {
        redactor: &audit.redactor,
        fixtures,
        problems: &mut audit.problems,
    };
    for path in paths {
        let is_tree =
            |file: &FileEffect| matches!(&file.source, FileSource::Tree(tree) if *tree == path);
        let searched = if steps
            .iter()
            .flat_map(|step| &step.response.files)
            .any(is_tree)
        {
            search.tree(&path)
        } else {
            search.file(&path)
        };
        if let Err(error) = searched {
            let message = format!("cannot be searched for secrets: {error}");
            search
                .problems
                .errors
                .push(Problem::unquoted(&path.to_string(), None, message));
        }
    }
    audit.problems.tidy();
    audit.problems
}

struct Audit {
    redactor: Redactor,
    problems: Problems,
    /// The secrets that were found in the text of the scenario's files.
    reported: BTreeSet<Vec<u8>>,
}

impl Audit {
    fn search_sources(&mut self) {
        for file in self.problems.sources.files() {
            let text = file.text.as_bytes();
            let (mut line, mut counted) = (1, 0);
            for secret in self.redactor.find(text) {
                line += text[counted..secret.span.start].find_iter("\n").count() as u32;
                counted = secret.span.start;
                self.problems
                    .errors
                    .push(problem(&file.name, Some(line), &secret));
                self.reported.insert(secret.text);
            }
        }
    }

    /// YAML's escapes and folding can hide a secret in the text of the file.
    fn search_text(&mut self, span: Span, text: &[u8]) {
        let file = self.problems.sources.get(span.file);
        let name = file.map_or("", |file| &file.name);
        for secret in self.redactor.find(text) {
            if !self.reported.contains(&secret.text) {
                self.problems
                    .errors
                    .push(problem(name, Some(span.line), &secret));
            }
        }
    }
}
