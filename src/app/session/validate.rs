//! Loads a scenario, to report on it or to start it.

use std::fmt::{self, Display};

use crate::domain::scenario::{Fixtures, ParsedScenario, Problem, Problems};
use crate::domain::validation::{
    Permissions, ValidScenario, Validation, validate, validate_with_branches,
};
use crate::ports::{Renderers, ScenarioSource};

/// The errors that keep a scenario from starting.
#[derive(Debug, thiserror::Error)]
pub struct InvalidScenario(pub(super) Vec<Problem>);

impl Display for InvalidScenario {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let [only] = &self.0[..] {
            return out.write_str(&only.with_source("  "));
        }
        write!(out, "{} problems in the scenario:", self.0.len())?;
        for problem in &self.0 {
            write!(out, "\n  {}", problem.with_source("  "))?;
        }
        Ok(())
    }
}

/// Finds every error and warning.
pub fn check(
    source: &dyn ScenarioSource,
    fixtures: &dyn Fixtures,
    renderers: Renderers,
) -> Problems {
    validate_with_branches(source.read(), fixtures, &renderers)
}

pub fn require_valid(
    parsed: ParsedScenario,
    permissions: &Permissions,
    fixtures: &dyn Fixtures,
    renderers: Renderers,
) -> Result<ValidScenario, InvalidScenario> {
    let Validation { scenario, problems } = validate(parsed, permissions, fixtures, &renderers);
    scenario.ok_or(InvalidScenario(problems.errors))
}

/// Fails if the scenario or any of its branches is not valid.
pub fn require_valid_branches(
    parsed: ParsedScenario,
    fixtures: &dyn Fixtures,
    renderers: Renderers,
) -> Result<(), InvalidScenario> {
    let errors = validate_with_branches(parsed, fixtures, &renderers).errors;
    if errors.is_empty() {
        Ok(())
    } else {
        Err(InvalidScenario(errors))
    }
}
