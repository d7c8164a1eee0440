//! A scenario as it is written. Patterns and templates stay text, for diagnostics to quote.

use super::expectation::Expectation;
use super::findings::Findings;
use super::meta::Meta;
use super::response::Response;
use super::source::Origin;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario {
    pub meta: Meta,
    pub steps: Vec<Step>,
    /// The place of `meta` and of its fields.
    pub origin: Origin,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub expectation: Expectation,
    pub response: Response,
    /// The place of the step, and of the fields of its `match` and `respond`.
    pub origin: Origin,
}

impl Scenario {
    /// What the scenario means, wherever it was written.
    pub fn without_origins(mut self) -> Self {
        self.origin = Origin::default();
        for step in &mut self.steps {
            step.origin = Origin::default();
        }
        self
    }
}

/// As much of a scenario as could be read from its files, and what is wrong with their form.
pub struct ParsedScenario {
    pub scenario: Scenario,
    pub findings: Findings,
}
