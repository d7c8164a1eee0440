//! Which calls to fail, and what a script's answer to a failure amounts to.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::injection::{Rewritten, Spot};
use super::suspect::Suspect;
use crate::domain::replay::{CallResult, Outcome, Verdict};
use crate::domain::scenario::{Location, Step};
use crate::domain::system::{SUCCESS, Stop};

/// A call that succeeded in a passing run, and what else that run showed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    pub spot: Spot,
    pub argv: Vec<String>,
    /// That of the step, which unlike the arguments is the same in every run.
    pub label: String,
    pub location: Location,
    pub may_fail: bool,
    /// How many calls of the run were like this one, itself included.
    like_calls: usize,
    all_calls: usize,
    exit: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultOutcome {
    Stopped,
    Retried,
    Ignored,
    Hung,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub target: Target,
    pub outcome: FaultOutcome,
    /// A script that hung has none.
    pub exit: Option<i32>,
    /// The calls after the failure.
    pub then: Vec<Vec<String>>,
    pub suspect: Option<Suspect>,
}

/// The calls of stubs say nothing about whether a script is right, so they are not failed.
pub fn targets(passing: &Verdict, steps: &[Step]) -> Vec<Target> {
    let step_of = |call: &CallResult| match call.record.outcome {
        Outcome::Matched { step, .. } => Some(step as usize),
        _ => None,
    };
    let mut counts = HashMap::new();
    let mut targets = Vec::new();
    for call in &passing.calls {
        let Some(step) = step_of(call) else {
            continue;
        };
        let count = counts.entry(step).or_insert(0);
        let spot = Spot {
            step,
            earlier_calls: *count,
        };
        *count += 1;
        if call.exit != Some(SUCCESS) {
            continue;
        }
        let is_alike = |other: &&CallResult| {
            step_of(other) == Some(step) || other.record.argv == call.record.argv
        };
        targets.push(Target {
            spot,
            argv: call.argv(),
            label: passing.steps[step].label(),
            location: passing.steps[step].location.clone(),
            may_fail: steps[step].may_fail,
            like_calls: passing.calls.iter().filter(is_alike).count(),
            all_calls: passing.calls.len(),
            exit: passing.child.map_or(SUCCESS, |child| child.exit),
        });
    }
    targets
}

impl Fault {
    /// It is `None` if the script never made the call that was to fail.
    pub fn of(target: &Target, run: &Verdict, rewritten: &Rewritten) -> Option<Self> {
        let position = run
            .calls
            .iter()
            .position(|call| rewritten.is_failure(&call.record.outcome))?;
        let failed = &run.calls[position].record;
        let later = &run.calls[position + 1..];
        let is_alike = |other: &&CallResult| {
            rewritten.step_of(&other.record.outcome) == Some(target.spot.step)
                || other.record.argv == failed.argv
        };
        let exit = run.child.map(|child| child.exit);
        // A script whose success is not 0 must also have gone all the way, since failures give such codes too.
        let ran_as_usual =
            exit == Some(target.exit) && !later.is_empty() && run.calls.len() >= target.all_calls;
        let outcome = if matches!(run.stopped, Some(Stop::TimedOut(_))) {
            FaultOutcome::Hung
        } else if exit != Some(SUCCESS) && !ran_as_usual {
            FaultOutcome::Stopped
        } else if run.calls.iter().filter(is_alike).count() > target.like_calls {
            FaultOutcome::Retried
        } else {
            FaultOutcome::Ignored
        };
        Some(Self {
            target: target.clone(),
            outcome,
            exit,
            then: later.iter().map(CallResult::argv).collect(),
            suspect: None,
        })
    }

    pub fn is_acceptable(&self) -> bool {
        match self.outcome {
            FaultOutcome::Stopped | FaultOutcome::Retried => true,
            FaultOutcome::Ignored => self.target.may_fail,
            FaultOutcome::Hung => false,
        }
    }
}
