//! Searches a scenario, its includes and its fixtures for what a recording would leave out.

mod fixtures;
mod problem;
mod texts;

use std::collections::BTreeSet;
use std::io::Read;

use bstr::ByteSlice;

use self::fixtures::{FixtureSearch, add_files};
use self::problem::problem;
use self::texts::{texts_of, words_of};
use crate::domain::files::FileView;
use crate::domain::redaction::{CallTexts, LARGEST_CREDENTIAL, Redactor};
use crate::domain::scenario::{Content, FileEffect, FileSource, Findings, Fixtures, Problem, Step};
use crate::domain::validation::{Permissions, validate};
use crate::ports::{Renderers, ScenarioSource};

/// Finds every error and warning. Each secret is an error, which does not show it.
pub fn check_with_secrets(
    source: &dyn ScenarioSource,
    fixtures: &dyn Fixtures,
    files: &dyn FileView,
    renderers: Renderers,
) -> Findings {
    let parsed = source.read();
    let mut scenario = parsed.scenario.clone();
    let findings = validate(parsed, &Permissions::default(), fixtures, &renderers).findings;
    let mut paths = BTreeSet::new();
    for path in scenario.fixture_paths() {
        add_files(path, fixtures, files, &mut paths);
    }
    let steps: Vec<_> = scenario.steps.iter().chain(&scenario.stubs).collect();
    let mut audit = Audit {
        redactor: Redactor::for_credentials(),
        fixtures,
        findings,
        reported: BTreeSet::new(),
    };
    for step in &steps {
        audit.learn(step);
    }
    audit.search_sources();
    for step in &steps {
        audit.search_step(step);
    }
    let mut search = FixtureSearch {
        redactor: &audit.redactor,
        fixtures,
        findings: &mut audit.findings,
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
                .findings
                .errors
                .push(Problem::unquoted(&path.to_string(), None, message));
        }
    }
    audit.findings.tidy();
    audit.findings
}

struct Audit<'a> {
    redactor: Redactor,
    fixtures: &'a dyn Fixtures,
    findings: Findings,
    /// The secrets that were found in the text of the scenario's files.
    reported: BTreeSet<Vec<u8>>,
}

impl Audit<'_> {
    fn learn(&mut self, step: &Step) {
        let stdin = self.small(step.expectation.stdin.as_ref());
        let stdout = self.small(
            step.response
                .stdout
                .as_ref()
                .filter(|_| step.response.exit.is_success()),
        );
        self.redactor.learn_call(&CallTexts {
            argv: &words_of(step),
            stdin: &stdin,
            stdout: &stdout,
        });
    }

    /// Content that is too large to be one secret comes back empty.
    fn small(&self, content: Option<&Content>) -> Vec<u8> {
        let mut text = Vec::new();
        match content {
            Some(Content::Inline(inline)) => text.extend(&**inline),
            // A fixture that cannot be read is reported when it is searched.
            Some(Content::File(path)) => {
                if let Ok(file) = self.fixtures.open(path) {
                    let _ = file
                        .take(LARGEST_CREDENTIAL as u64 + 1)
                        .read_to_end(&mut text);
                }
            }
            None => {}
        }
        if text.len() > LARGEST_CREDENTIAL {
            text.clear();
        }
        text
    }

    fn search_sources(&mut self) {
        for file in self.findings.sources.files() {
            let text = file.text.as_bytes();
            let (mut line, mut counted) = (1, 0);
            for secret in self.redactor.find(text) {
                line += text[counted..secret.span.start].find_iter("\n").count() as u32;
                counted = secret.span.start;
                self.findings
                    .errors
                    .push(problem(&file.name, Some(line), &secret));
                self.reported.insert(secret.text);
            }
        }
    }

    /// YAML's escapes and folding can hide a secret in the text of the file.
    fn search_step(&mut self, step: &Step) {
        let sources = &self.findings.sources;
        let span = step.origin.span;
        let file = sources.get(span.map(|span| span.file).unwrap_or_default());
        let name = file.map_or("", |file| &file.name);
        for text in texts_of(step) {
            for secret in self.redactor.find(&text) {
                if !self.reported.contains(&secret.text) {
                    self.findings
                        .errors
                        .push(problem(name, span.map(|span| span.line), &secret));
                }
            }
        }
    }
}
