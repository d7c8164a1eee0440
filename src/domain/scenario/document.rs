//! A scenario as it is written. Patterns and templates stay text, for diagnostics to quote.

use super::criteria::FileCheck;
use super::event::Event;
use super::expectation::Expectation;
use super::file_effect::FileSource;
use super::meta::Meta;
use super::problems::Problems;
use super::response::{Content, Events, Response};
use super::source::Origin;
use super::test::{Expect, Run};
use crate::domain::text::Bytes;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario {
    pub meta: Meta,
    pub steps: Vec<Step>,
    /// These answer at any time and any number of times, when no step takes the call.
    pub stubs: Vec<Step>,
    pub run: Option<Run>,
    pub expect: Option<Expect>,
    pub branches: Vec<Branch>,
    /// The place of `meta` and of its fields.
    pub origin: Origin,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub expectation: Expectation,
    pub response: Response,
    /// The script is meant to go on when this call fails.
    pub may_fail: bool,
    /// The place of the step, and of the fields of its `match` and `respond`.
    pub origin: Origin,
}

/// The same test, going another way from one step on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Branch {
    pub name: String,
    /// The id of that step.
    pub at: String,
    /// Only this call of the step, from 1, gets the response, and the step takes no later one.
    pub call: Option<u64>,
    pub response: Option<Response>,
    /// From that step on, sleeps return at once.
    pub skips_sleeps: bool,
    /// These come instead of the steps after it.
    pub steps: Vec<Step>,
    /// After them come the scenario's own steps from the one with this id on.
    pub resume: Option<String>,
    pub expect: Option<Expect>,
    /// The place of the branch, and of its fields and those of its `respond`.
    pub origin: Origin,
}

impl Step {
    /// Every path by which the step refers to a fixture.
    pub fn fixture_paths(&mut self) -> Vec<&mut Bytes> {
        let Self {
            expectation,
            response,
            ..
        } = self;
        let mut paths = Vec::new();
        for content in [
            &mut expectation.stdin,
            &mut response.stdout,
            &mut response.stderr,
        ] {
            if let Some(Content::File(path)) = content {
                paths.push(path);
            }
        }
        let checks = expectation.files.iter_mut().map(|file| &mut file.check);
        paths.extend(
            checks
                .chain(&mut expectation.stdin_check)
                .flat_map(FileCheck::fixture_paths),
        );
        let mut files = Vec::from_iter(&mut response.files);
        match response.script.as_mut().map(|script| &mut script.events) {
            Some(Events::File(path)) => paths.push(path),
            Some(Events::Inline(events)) => {
                for event in events {
                    if let Event::Files(more) = event {
                        files.extend(more);
                    }
                }
            }
            None => {}
        }
        for file in files {
            if let FileSource::From(path) | FileSource::Tree(path) = &mut file.source {
                paths.push(path);
            }
        }
        paths
    }
}

impl Scenario {
    /// Every path by which the scenario refers to a fixture.
    pub fn fixture_paths(&mut self) -> Vec<&mut Bytes> {
        let steps = self.steps.iter_mut().chain(&mut self.stubs);
        steps.flat_map(Step::fixture_paths).collect()
    }

    /// The paths of the fixtures that the scenario, its branches and their `expect` refer to.
    pub fn fixtures_of_all_tests(&self) -> Vec<Bytes> {
        let mut paths = Vec::new();
        for branch in self.branches.iter().map(Some).chain([None]) {
            let mut test = self.for_test(branch);
            paths.extend(test.fixture_paths().into_iter().map(|path| path.clone()));
            let of_run = test.run.iter_mut().flat_map(Run::fixture_paths);
            let expected = test.expect.iter_mut().flat_map(|expect| &mut expect.files);
            let of_expect = expected.flat_map(|file| file.check.fixture_paths());
            paths.extend(of_run.chain(of_expect).map(|path| path.clone()));
        }
        paths
    }

    /// Such a scenario would pass whatever a script did.
    pub fn intercepts_nothing(&self) -> bool {
        let adds_commands = self
            .meta
            .intercept
            .iter()
            .any(|entry| !entry.starts_with('!'));
        self.steps.is_empty()
            && self.stubs.is_empty()
            && self.meta.passthrough.is_empty()
            && self.meta.never.is_empty()
            && !adds_commands
    }

    /// What the scenario means, wherever it was written.
    pub fn without_origins(mut self) -> Self {
        self.origin = Origin::default();
        for step in self.steps.iter_mut().chain(&mut self.stubs) {
            step.origin = Origin::default();
        }
        if let Some(run) = &mut self.run {
            run.origin = Origin::default();
        }
        let mut expects = Vec::from_iter(&mut self.expect);
        for branch in &mut self.branches {
            branch.origin = Origin::default();
            expects.extend(&mut branch.expect);
            for step in &mut branch.steps {
                step.origin = Origin::default();
            }
        }
        for expect in expects {
            expect.origin = Origin::default();
        }
        self
    }
}

/// As much of a scenario as could be read from its files, and what is wrong with their form.
#[derive(Clone)]
pub struct ParsedScenario {
    pub scenario: Scenario,
    pub problems: Problems,
}
