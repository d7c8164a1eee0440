//! Refuses a revision that would take away what the scenario may still need.

use super::reviser::ReviseError;
use super::revision::Revision;
use crate::domain::scenario::{Scenario, Step};
use crate::domain::text::command_line;

pub fn require_forks(old: &Scenario, new: &Scenario) -> Result<(), ReviseError> {
    for branch in &new.branches {
        if let (Some(step), None) = (old.fork_of(branch), new.fork_of(branch)) {
            return Err(ReviseError::BranchLosesStep {
                branch: branch.name.clone(),
                call: command_line(&old.steps[step].expectation.words()),
            });
        }
    }
    Ok(())
}

/// A script that lacks a real tool's answer skips calls, or leaves a value out of them.
pub fn require_no_loss(old: &Scenario, revision: &Revision) -> Result<(), ReviseError> {
    for (index, step) in old.steps.iter().enumerate() {
        let heir = revision
            .lineage
            .iter()
            .position(|it| it.old() == Some(index));
        let loss = match heir {
            None => "would go",
            Some(heir) if lacks_value(step, &revision.scenario.steps[heir]) => "would lose a value",
            Some(_) => continue,
        };
        let call = command_line(&step.expectation.words());
        return Err(ReviseError::MayFollowSilence(format!(
            "the step {call} {loss}"
        )));
    }
    Ok(())
}

/// A value that is missing leaves the arguments shorter.
fn lacks_value(old: &Step, new: &Step) -> bool {
    let length =
        |step: &Step| -> usize { step.expectation.words().iter().map(|word| word.len()).sum() };
    length(new) < length(old)
}
