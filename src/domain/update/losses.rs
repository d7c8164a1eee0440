//! Refuses a revision that would take away what the scenario may still need.

use std::collections::HashMap;

use super::align::Placing;
use super::call_match::{CallMatch, Source};
use super::reviser::{Observed, ReviseError};
use super::revision::Revision;
use crate::domain::scenario::{Order, Scenario, Step};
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
pub fn require_no_loss(run: &Observed, revision: &Revision) -> Result<(), ReviseError> {
    let Some((first_in_doubt, call)) = first_in_doubt(run) else {
        return Ok(());
    };
    let revised = revision.lineage.iter().zip(&revision.scenario.steps);
    let heirs = HashMap::<usize, &Step>::from_iter(
        revised.filter_map(|(lineage, step)| Some((lineage.old()?, step))),
    );
    for (index, step) in run
        .placing
        .scenario
        .steps
        .iter()
        .enumerate()
        .skip(first_in_doubt)
    {
        let loss = match heirs.get(&index) {
            None => "would go",
            Some(heir) if lacks_value(step, heir) => "would lose a value",
            Some(_) => continue,
        };
        return Err(ReviseError::MayFollowSilence {
            loss: format!(
                "the step {} {loss}",
                command_line(&step.expectation.words())
            ),
            call: command_line(&run.recording.scenario.steps[call].expectation.argv),
        });
    }
    Ok(())
}

/// The first step that an empty answer can have affected, and the call that got that answer.
fn first_in_doubt(run: &Observed) -> Option<(usize, usize)> {
    let Placing {
        matches,
        places,
        scenario,
        ..
    } = run.placing;
    if let Some(call) = matches.iter().position(CallMatch::was_silenced) {
        return Some((0, call));
    }
    let call = matches.iter().position(|call| {
        let is_captured = call.output.is_some() && !run.own_outputs.contains(&call.output);
        let step = call.picked.map(|step| &scenario.steps[step].response);
        let is_still_made_up = call.source == Source::Step
            && step.is_some_and(|answer| answer.is_guessed && !answer.has_fixed_output());
        is_captured && (call.source == Source::Nowhere || is_still_made_up)
    })?;
    let earlier = places[..call].iter().flatten().filter(|it| it.is_in_order);
    let passed = earlier.map(|place| place.step + 1).max();
    let is_strict = scenario.meta.order == Order::Strict;
    Some((passed.filter(|_| is_strict).unwrap_or(0), call))
}

/// A value that is missing leaves the arguments shorter.
fn lacks_value(old: &Step, new: &Step) -> bool {
    let length =
        |step: &Step| -> usize { step.expectation.words().iter().map(|word| word.len()).sum() };
    length(new) < length(old)
}
