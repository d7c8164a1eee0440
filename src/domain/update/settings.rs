//! What `meta` must gain for the revised steps.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::captures::patterns_of;
use super::patcher::Contents;
use crate::domain::scenario::{Content, Expectation, FileSource, Meta, Scenario, Selection};
use crate::domain::system::REPOSITORY;
use crate::domain::text::Bytes;

/// A command that has lost its last step must not run for real when the script calls it again.
/// New text may also need a variable or a folder.
pub fn complete_meta(old: &Scenario, scenario: &mut Scenario, recorded: &Meta, contents: Contents) {
    let commands = |scenario: &Scenario| -> BTreeSet<String> {
        let steps = scenario.steps.iter().chain(&scenario.stubs);
        steps
            .map(|step| step.expectation.command().to_str_lossy().into())
            .collect()
    };
    for name in commands(old).difference(&commands(scenario)) {
        if !Selection(&scenario.meta.intercept)
            .names()
            .any(|listed| listed == name)
        {
            scenario.meta.intercept.push(name.clone());
        }
    }
    let new_fixtures = BTreeSet::from_iter(
        scenario
            .fixture_paths()
            .into_iter()
            .map(|path| path.clone()),
    );
    let (before, after) = (texts_of(old), texts_of(scenario));
    let is_newly_used = |part: String| {
        after.difference(&before).any(|text| {
            let is_fixture = new_fixtures.contains(text);
            let in_fixture = || {
                contents
                    .read_fresh(&Content::File(text.clone()))
                    .is_ok_and(|content| content.contains_str(&part))
            };
            text.contains_str(&part) || (is_fixture && in_fixture())
        })
    };
    for (name, setting) in &recorded.env {
        if is_newly_used(format!(".secret \"{name}\"")) {
            scenario
                .meta
                .env
                .entry(name.clone())
                .or_insert_with(|| setting.clone());
        }
    }

    if let Some(path) = recorded.dirs.get(REPOSITORY)
        && is_newly_used(format!(".{REPOSITORY} "))
    {
        scenario
            .meta
            .dirs
            .entry(REPOSITORY.into())
            .or_insert_with(|| path.clone());
    }
}

/// The patterns, the templates and the paths of fixtures.
fn texts_of(scenario: &Scenario) -> BTreeSet<Bytes> {
    let mut texts = BTreeSet::new();
    for mut step in scenario.steps.iter().chain(&scenario.stubs).cloned() {
        texts.extend(
            patterns_of(&mut step.expectation)
                .into_iter()
                .map(|text| text.clone()),
        );
        texts.extend(step.fixture_paths().into_iter().map(|path| path.clone()));
        texts.extend(
            step.response
                .script
                .map(|script| format!("{script:?}").into()),
        );
        for content in [step.response.stdout, step.response.stderr] {
            if let Some(Content::Inline(text)) = content {
                texts.insert(text);
            }
        }
        for file in step.response.files {
            if let FileSource::Content(text) | FileSource::Link(text) = file.source {
                texts.insert(text);
            }
            texts.insert(file.path);
        }
    }
    if let Some(expect) = &scenario.expect {
        texts.extend(expect.stdout.iter().chain(&expect.stderr).cloned());
        let mut checks = Expectation {
            files: expect.files.clone(),
            ..Expectation::default()
        };
        texts.extend(
            patterns_of(&mut checks)
                .into_iter()
                .map(|text| text.clone()),
        );
    }
    texts
}
