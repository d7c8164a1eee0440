//! Runs the tests of a scenario that has been updated, since an update follows only the main one.

use crate::app::run_test::{TestOptions, Variant, run_test};
use crate::app::services::Services;
use crate::app::start::StartOptions;
use crate::domain::scenario::SealMode;

/// Gives a warning for each test that fails.
pub fn check_tests(services: &Services, start: &StartOptions) -> Vec<String> {
    let scenario = services.source.read().scenario;
    if scenario.run.is_none() {
        return Vec::new();
    }
    if !scenario.meta.passthrough.is_empty() {
        let warning = "the branches were not tried, since passthrough would run real tools";
        return scenario
            .branches
            .first()
            .map(|_| warning.into())
            .into_iter()
            .collect();
    }
    let branches = scenario
        .branches
        .iter()
        .map(|branch| Variant::Branch(branch.name.clone()));
    let mut warnings = Vec::new();
    for variant in [Variant::Main].into_iter().chain(branches) {
        let test = match &variant {
            Variant::Branch(name) => format!("the branch {name:?}"),
            _ => "the updated test".into(),
        };
        let options = TestOptions {
            variant,
            start: start.clone(),
            default_seal: Some(SealMode::Auto),
            ..TestOptions::default()
        };
        let failure = match run_test(services, &options) {
            Ok(replayed) if replayed.was_interrupted => break,
            Ok(replayed) => replayed.verdict.error(),
            Err(refusal) => Some(refusal.to_string()),
        };
        warnings.extend(failure.map(|failure| format!("{test} does not pass: {failure}")));
    }
    warnings
}
