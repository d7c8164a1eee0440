//! A scenario that has passed validation.

use super::reply::Reply;
use crate::domain::scenario::{Expectation, Location, Meta};

/// Only validation makes one, and a session starts from nothing else.
#[derive(Clone)]
pub struct ValidScenario {
    pub(super) meta: Meta,
    pub(super) steps: Vec<ValidStep>,
    pub(super) stubs: Vec<ValidStep>,
    pub(super) commands: Vec<String>,
    pub(super) most_captures: usize,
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

    pub fn steps(&self) -> &[ValidStep] {
        &self.steps
    }

    pub fn stubs(&self) -> &[ValidStep] {
        &self.stubs
    }

    pub fn steps_and_stubs(&self) -> impl Iterator<Item = &ValidStep> {
        self.steps.iter().chain(&self.stubs)
    }

    /// The criteria that a starting session adds its own findings to.
    pub fn expectations_mut(&mut self) -> impl Iterator<Item = &mut Expectation> {
        let steps = self.steps.iter_mut().chain(&mut self.stubs);
        steps.map(|step| &mut step.expectation)
    }

    /// The commands that the scenario names anywhere.
    pub fn commands(&self) -> &[String] {
        &self.commands
    }

    /// The most names that a session of it can capture.
    pub fn most_captures(&self) -> usize {
        self.most_captures
    }
}
