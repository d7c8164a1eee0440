//! A scenario that has passed validation.

use std::collections::{BTreeMap, HashSet};

use super::reply::Reply;
use crate::domain::scenario::{Expectation, Location, Meta};
use crate::domain::text::Bytes;

/// Only validation makes one, and a session starts from nothing else.
#[derive(Clone)]
pub struct ValidScenario {
    pub(super) meta: Meta,
    pub(super) steps: Vec<ValidStep>,
    pub(super) stubs: Vec<ValidStep>,
    pub(super) commands: Vec<String>,
    pub(super) most_captures: usize,
    pub(super) captures_of_one_regex: HashSet<String>,
}

#[derive(Clone)]
pub struct ValidStep {
    pub location: Location,
    pub expectation: Expectation,
    pub reply: Reply,
}

impl ValidScenario {
    pub fn meta(&self) -> &Meta {
        &self.meta
    }

    /// From now on, criteria have these values whatever a caller's environment says.
    pub fn fix_overrides(&mut self, overrides: BTreeMap<String, Bytes>) {
        self.meta.overrides_at_start = Some(overrides);
    }

    pub fn steps(&self) -> &[ValidStep] {
        &self.steps
    }

    pub fn stubs(&self) -> &[ValidStep] {
        &self.stubs
    }

    pub fn steps_and_stubs(&self) -> impl Iterator<Item = &ValidStep> {
        self.steps.iter().chain(&self.stubs)
    }

    /// A starting session notes in these the digests of the files that must stay unchanged.
    pub fn expectations_mut(&mut self) -> impl Iterator<Item = &mut Expectation> {
        let steps = self.steps.iter_mut().chain(&mut self.stubs);
        steps.map(|step| &mut step.expectation)
    }

    /// The command of a scenario with one step, as a direct recording is.
    pub fn only_command(&self) -> Option<&[u8]> {
        match &self.steps[..] {
            [only] => Some(only.expectation.command()),
            _ => None,
        }
    }

    /// The commands that the scenario names anywhere.
    pub fn commands(&self) -> &[String] {
        &self.commands
    }

    /// Whether only `.vary` parts set this capture, all with the same regex.
    pub fn has_one_regex(&self, capture: &str) -> bool {
        self.captures_of_one_regex.contains(capture)
    }

    /// The most names that a session of it can capture.
    pub fn most_captures(&self) -> usize {
        self.most_captures
    }
}
