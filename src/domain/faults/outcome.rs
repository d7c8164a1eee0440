//! Which calls to fail, and what a script's answer to a failure amounts to.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::injection::{AnswerSource, FaultKind, Rewritten, Spot};
use crate::domain::files::FileIdentity;
use crate::domain::lines::CallSite;
use crate::domain::replay::{CallResult, Outcome, Refused, Verdict};
use crate::domain::scenario::{Location, SLEEP, Step};
use crate::domain::system::{SUCCESS, Stop};
use crate::domain::text::command_line;

/// A shell gives this for a program that a closed pipe has ended.
const ENDED_BY_PIPE: i32 = 128 + 13;

/// A call of a passing run, and what else that run showed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FaultTarget {
    pub spot: Spot,
    pub kind: FaultKind,
    /// Its index among the calls.
    pub position: usize,
    pub argv: Vec<String>,
    /// That of the step, which unlike the arguments is the same in every run.
    pub label: String,
    pub location: Location,
    pub site: Option<CallSite>,
    pub may_fail: bool,
    /// A person has written a branch for its step.
    pub is_covered: bool,
    /// The first step that has the same arguments.
    first_like_step: usize,
    is_repeated: bool,
    /// For each step that took a later call, how many it took in all.
    later_steps: BTreeMap<usize, usize>,
    all_calls: usize,
    exit: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultOutcome {
    Stopped,
    /// The script failed, but only after it had made all its later calls.
    Continued,
    /// The script failed after it had read an answer that was made up.
    Unknown,
    Retried,
    Ignored,
    Hung,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub target: FaultTarget,
    pub outcome: FaultOutcome,
    /// A script that hung has none.
    pub exit: Option<i32>,
    /// The calls after the failure.
    pub then: Vec<Vec<String>>,
    /// The first of them whose answer was made up, and read by the script.
    pub invented: Option<Vec<String>>,
    pub refusals: Vec<Refused>,
}

fn has_succeeded(call: &CallResult) -> bool {
    matches!(call.exit, Some(SUCCESS | ENDED_BY_PIPE))
}

/// The calls of stubs say nothing about whether a script is right, so they are not failed, and nothing
/// makes a sleep fail. `covered` has the indexes of the steps that have branches.
pub fn targets(passing: &Verdict, steps: &[Step], covered: &BTreeSet<usize>) -> Vec<FaultTarget> {
    let mut calls = Vec::new();
    let (mut totals, mut first_by_argv, mut like_totals) =
        (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for (position, call) in passing.calls.iter().enumerate() {
        if let Outcome::Matched { step, .. } = call.record.outcome
            && let step = step as usize
            && steps[step].expectation.command() != SLEEP.as_bytes()
        {
            let first = *first_by_argv
                .entry(&steps[step].expectation.argv)
                .or_insert(step);
            let total = totals.entry(step).or_insert(0);
            calls.push((position, call, step, *total as u64, first));
            *total += 1;
            *like_totals.entry(first).or_insert(0) += 1;
        }
    }
    let mut later_steps = BTreeMap::new();
    let mut targets = Vec::new();
    for (position, call, step, earlier_calls, first_like_step) in calls.into_iter().rev() {
        let kind = match call.exit {
            _ if has_succeeded(call) => Some(FaultKind::Once),
            Some(..=128) => Some(FaultKind::Error),
            _ => None,
        };
        targets.extend(kind.map(|kind| FaultTarget {
            spot: Spot {
                step,
                earlier_calls,
            },
            kind,
            position,
            argv: call.argv(),
            label: passing.steps[step].label(),
            location: passing.steps[step].location.clone(),
            site: passing.sites.get(&position).cloned(),
            may_fail: steps[step].may_fail,
            is_covered: covered.contains(&step),
            first_like_step,
            is_repeated: like_totals[&first_like_step] > 1,
            later_steps: later_steps.clone(),
            all_calls: passing.calls.len(),
            exit: passing.child.map_or(SUCCESS, |child| child.exit),
        }));
        later_steps.insert(step, totals[&step]);
    }
    targets.reverse();
    targets
}

/// One failure says too little of a call that is made again. `faults` are those of one test, in order.
pub fn lasting_targets<'a>(faults: impl Iterator<Item = &'a Fault>) -> Vec<FaultTarget> {
    let mut seen = BTreeSet::new();
    let mut targets = Vec::new();
    for Fault {
        target, outcome, ..
    } in faults
    {
        let is_made_again = target.is_repeated || *outcome == FaultOutcome::Retried;
        if target.kind == FaultKind::Once && is_made_again && seen.insert(target.first_like_step) {
            targets.push(FaultTarget {
                kind: FaultKind::Always,
                ..target.clone()
            });
        }
    }
    targets
}

impl Fault {
    /// It is `None` if the script never made the call that was to fail. `outputs` are the script's own.
    pub fn of(
        target: &FaultTarget,
        run: &Verdict,
        rewritten: &Rewritten,
        outputs: &[Option<FileIdentity>],
    ) -> Option<Self> {
        let is_failure = |call: &CallResult| rewritten.is_failure(&call.record.outcome);
        let position = run.calls.iter().position(is_failure)?;
        let (failed, later) = (&run.calls[position].record, &run.calls[position + 1..]);
        let step_of = |call: &CallResult| rewritten.step_of(&call.record.outcome);
        let is_retry = |call: &CallResult| {
            has_succeeded(call)
                && (step_of(call) == Some(target.spot.step) || call.record.argv == failed.argv)
        };
        // A pipe that several calls share is a log, such as that of `exec > >(tee …)`.
        let is_read = |call: &&CallResult| {
            let output = call.record.output;
            let mut sharing = run.calls.iter().filter(|it| it.record.output == output);
            rewritten.source_of(&call.record.outcome) == Some(AnswerSource::Invented)
                && *call.record.argv[0] != *SLEEP.as_bytes()
                && output.is_some()
                && !outputs.contains(&output)
                && sharing.nth(1).is_none()
        };
        let invented = later.iter().find(is_read).map(CallResult::argv);
        let mut missing = target.later_steps.clone();
        for step in run.calls.iter().filter_map(step_of) {
            missing
                .entry(step)
                .and_modify(|it| *it = it.saturating_sub(1));
        }
        let made_all = !missing.is_empty() && missing.values().all(|&count| count == 0);

        let exit = run.child.map(|child| child.exit);
        // A script whose success is not 0 must also have gone all the way, since failures give such codes too.
        let ran_as_usual =
            exit == Some(target.exit) && !later.is_empty() && run.calls.len() >= target.all_calls;
        let has_succeeded = exit == Some(SUCCESS) || ran_as_usual;
        let outcome = if matches!(run.stopped, Some(Stop::TimedOut(_))) {
            FaultOutcome::Hung
        } else if has_succeeded && later.iter().any(is_retry) {
            FaultOutcome::Retried
        } else if has_succeeded {
            FaultOutcome::Ignored
        } else if invented.is_some() {
            FaultOutcome::Unknown
        } else if made_all {
            FaultOutcome::Continued
        } else {
            FaultOutcome::Stopped
        };
        let mut refusals = run.refusals.clone();
        for call in later.iter().filter(|call| call.ban().is_some()) {
            let line = command_line(&call.record.argv);
            refusals.push(Refused {
                message: format!("meta.never forbids {line}"),
                site: None,
            });
        }
        Some(Self {
            target: target.clone(),
            outcome,
            exit,
            then: later.iter().map(CallResult::argv).collect(),
            invented,
            refusals,
        })
    }

    pub fn is_acceptable(&self) -> bool {
        let target = &self.target;
        let is_good = match self.outcome {
            FaultOutcome::Stopped | FaultOutcome::Continued | FaultOutcome::Retried => true,
            FaultOutcome::Unknown => target.may_fail || target.is_covered,
            FaultOutcome::Ignored => target.may_fail,
            FaultOutcome::Hung => false,
        };
        // Many tools exit 1 for an error and for finding nothing alike.
        target.kind == FaultKind::Error || (is_good && self.refusals.is_empty())
    }

    /// Whether a branch is to keep what the script did. One that rests on a made-up answer would prove nothing.
    pub fn is_worth_saving(&self) -> bool {
        self.is_acceptable()
            && self.target.kind != FaultKind::Error
            && self.outcome != FaultOutcome::Unknown
    }
}
