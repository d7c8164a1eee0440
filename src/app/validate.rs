//! Checks a scenario without starting it.

use crate::domain::scenario::{Findings, Fixtures};
use crate::domain::validation::{Permissions, validate};
use crate::ports::{Renderers, ScenarioSource};

pub fn check(
    source: &dyn ScenarioSource,
    fixtures: &dyn Fixtures,
    renderers: Renderers,
) -> Findings {
    validate(source.read(), &Permissions::default(), fixtures, &renderers).findings
}
