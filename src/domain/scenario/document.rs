//! What a scenario file says. Patterns and templates stay as written, for diagnostics to quote.

use super::expectation::Expectation;
use super::meta::Meta;
use super::response::Response;
use super::source::FieldLines;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario {
    pub meta: Meta,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub expectation: Expectation,
    pub response: Response,
    /// Where each field that is present stands, for load errors.
    pub lines: FieldLines,
}
