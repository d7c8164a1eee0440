//! The calls that are stored as stubs, to be answered at any time and any number of times.

use std::collections::BTreeSet;

use super::observed::call::RecordedCall;
use crate::domain::scenario::Step;
use crate::domain::text::{Bytes, command_line};

/// The words that a call must start with to become a stub.
#[derive(Clone)]
pub struct StubPrefix(pub Vec<Bytes>);

impl StubPrefix {
    pub fn takes(&self, call: &RecordedCall) -> bool {
        call.start.argv.starts_with(&self.0)
    }
}

#[derive(Default)]
pub struct Stubs {
    pub kept: Vec<Step>,
    /// The command lines that got more than one answer.
    unsteady: BTreeSet<String>,
}

impl Stubs {
    /// Of two stubs with the same criteria, only the first would ever answer.
    pub fn add(&mut self, stub: Step) {
        let is_twin = |kept: &&Step| kept.expectation == stub.expectation;
        match self.kept.iter().find(is_twin) {
            None => self.kept.push(stub),
            Some(twin) if twin.response == stub.response => {}
            Some(_) => {
                self.unsteady.insert(command_line(&stub.expectation.argv));
            }
        }
    }

    pub fn warnings(&self, prefixes: &[StubPrefix], calls: &[RecordedCall]) -> Vec<String> {
        let mut warnings = Vec::new();
        for prefix in prefixes {
            if !calls.iter().any(|call| prefix.takes(call)) {
                let words = command_line(&prefix.0);
                warnings.push(format!(
                    "no recorded call starts with {words}, so it has no stub"
                ));
            }
        }
        for line in &self.unsteady {
            warnings.push(format!(
                "{line} gave different answers, and its stub always gives the first"
            ));
        }
        warnings
    }
}
