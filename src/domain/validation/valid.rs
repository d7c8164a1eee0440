//! A scenario that has passed validation.

use super::reply::Reply;
use crate::domain::scenario::{Expectation, Meta};

/// Only validation makes one, and a session starts from nothing else.
#[derive(Clone)]
pub struct ValidScenario {
    pub(super) meta: Meta,
    pub(super) steps: Vec<ValidStep>,
    pub(super) commands: Vec<String>,
    pub(super) most_captures: usize,
}

#[derive(Clone)]
pub struct ValidStep {
    /// The line is 0 for a step that was made in code.
    pub line: u32,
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

    /// The commands that the scenario names anywhere.
    pub fn commands(&self) -> &[String] {
        &self.commands
    }

    /// The most names that a session of it can capture.
    pub fn most_captures(&self) -> usize {
        self.most_captures
    }
}
