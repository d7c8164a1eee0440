//! Runs the tests of a scenario that has been updated, since an update follows only the main one.

use super::options::UpdateOptions;
use crate::app::replay::{ReplayOptions, ReplayRefused, replay};
use crate::app::run::{PlanError, Purpose, RunOptions};
use crate::app::services::Services;
use crate::ports::ScriptOutput;

#[derive(Default)]
pub struct CheckedTests {
    /// There is one for each test that fails.
    pub warnings: Vec<String>,
    pub has_main_failed: bool,
}

pub fn check_tests(services: &Services, update: &UpdateOptions) -> CheckedTests {
    let scenario = services.source.read().scenario;
    let mut checked = CheckedTests::default();
    if scenario.run.is_none() {
        return checked;
    }
    if !scenario.meta.passthrough.is_empty() {
        let warning = "the branches were not tried, since passthrough would run real tools";
        checked
            .warnings
            .extend(scenario.branches.first().map(|_| warning.into()));
        return checked;
    }
    let branches = scenario
        .branches
        .iter()
        .map(|branch| Some(branch.name.clone()));
    for branch in [None].into_iter().chain(branches) {
        let test = match &branch {
            Some(name) => format!("the branch {name:?}"),
            None => "the updated test".into(),
        };
        let options = ReplayOptions {
            run: RunOptions {
                purpose: Purpose::UntriedPaths,
                start: update.start.clone(),
                isolation: update.isolation,
                output: ScriptOutput::Hidden,
                ..RunOptions::default()
            },
            branch,
            ..ReplayOptions::default()
        };
        let failure = match replay(services, &options) {
            Err(ReplayRefused::Plan(reason @ PlanError::NoBarrier(_))) => {
                checked.warnings = vec![format!("the updated test was not tried: {reason}")];
                break;
            }
            Ok(replayed) if replayed.was_interrupted => break,
            Ok(replayed) => replayed.verdict.error(),
            Err(refusal) => Some(refusal.to_string()),
        };
        checked.has_main_failed |= failure.is_some() && options.branch.is_none();
        checked
            .warnings
            .extend(failure.map(|failure| format!("{test} does not pass: {failure}")));
    }
    checked
}
