//! Writes what a script did after a failure as a branch of its scenario.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::injection::{AnswerSource, FaultKind, failing_response};
use super::outcome::FaultTarget;
use crate::domain::scenario::{Bounds, Branch, Group, Order, Scenario, Step};

/// The name of a branch that `faults --save` wrote begins with this.
pub const SAVED_PREFIX: &str = "fault: ";
const WORDS_IN_AN_ID: usize = 3;
/// A call that is made more often is part of a loop.
const MOST_SINGLE_CALLS: usize = 3;
/// A loop that runs until a deadline may make one round more or less.
const MOST_EXACT_CALLS: u64 = 10;
/// No scenario has this many groups of its own.
const FIRST_GROUP: u32 = 1 << 20;

/// A call after the failure, with the step that would take it.
pub struct LaterCall {
    pub step: Step,
    pub source: AnswerSource,
}

/// Gives the step an id if it has none.
fn id_of(scenario: &mut Scenario, index: usize) -> String {
    let expectation = &scenario.steps[index].expectation;
    if let Some(id) = &expectation.id {
        return id.clone();
    }
    let plain = expectation.argv.iter().filter(|it| !it.contains_str("{{"));
    let words = plain.flat_map(|it| it.split(|byte| !byte.is_ascii_alphanumeric()));
    let words = words.filter(|word| (1..=20).contains(&word.len()));
    let stem = bstr::join("-", words.take(WORDS_IN_AN_ID))
        .to_str_lossy()
        .into_owned();
    let branch_steps = scenario.branches.iter().flat_map(|it| &it.steps);
    let steps = scenario
        .steps
        .iter()
        .chain(&scenario.stubs)
        .chain(branch_steps);
    let taken = Vec::from_iter(steps.filter_map(|step| step.expectation.id.as_ref()));
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    let mut ids = [stem.clone()].into_iter().chain(numbered);
    let id = ids.find(|id| !taken.contains(&id)).unwrap_or_default();
    scenario.steps[index].expectation.id = Some(id.clone());
    id
}

/// The branch as far as the failure.
pub fn begin_branch(scenario: &mut Scenario, target: &FaultTarget) -> Branch {
    let (id, call) = (
        id_of(scenario, target.spot.step),
        target.spot.earlier_calls + 1,
    );
    let step = &scenario.steps[target.spot.step];
    let name = match (target.kind, call) {
        (FaultKind::Always, _) => format!("{id} keeps failing"),
        (FaultKind::Once | FaultKind::Error, 1) => format!("{id} fails"),
        (FaultKind::Once | FaultKind::Error, _) => format!("call {call} of {id} fails"),
    };
    Branch {
        name: format!("{SAVED_PREFIX}{name}"),
        at: id,
        call: (step.expectation.calls.max != Some(1)).then_some(call),
        response: Some(failing_response(step, target.kind)),
        skips_sleeps: true,
        ..Branch::default()
    }
}

pub fn complete_branch(
    scenario: &mut Scenario,
    branch: &mut Branch,
    target: &FaultTarget,
    mut later: Vec<LaterCall>,
) {
    let fork = &scenario.steps[target.spot.step].expectation;
    // A branch has the rest of the step's own group anyway.
    later.retain(|call| {
        let step = call.source.step().filter(|&step| step != target.spot.step);
        step.is_none_or(|step| !scenario.steps[step].expectation.shares_group_with(fork))
    });
    let first_free = target.spot.step + usize::from(fork.group.is_some() || branch.call > Some(1));
    let is_resumed = |start: &usize| resumed_step(&scenario.steps, &later[*start..], first_free);
    if let Some((start, step)) = (0..later.len()).find_map(|it| Some((it, is_resumed(&it)?))) {
        later.truncate(start);
        branch.resume = Some(id_of(scenario, step));
    }
    let group_of = |call: &LaterCall| {
        let step = &scenario.steps[call.source.step()?];
        Some(step.expectation.group.as_ref()?.number)
    };
    let is_looped = |call: &LaterCall| {
        let mut alike = later
            .iter()
            .filter(|other| is_same(&other.step, &call.step));
        alike.nth(MOST_SINGLE_CALLS).is_some()
    };
    let (looped, rest) = later.split_at(later.iter().rposition(is_looped).map_or(0, |it| it + 1));
    let is_one_block = |a: &LaterCall, b: &LaterCall| {
        is_same(&a.step, &b.step) || (group_of(a).is_some() && group_of(a) == group_of(b))
    };
    for (number, calls) in
        (FIRST_GROUP..).zip([looped].into_iter().chain(rest.chunk_by(is_one_block)))
    {
        let mut steps = counted(calls);
        if steps.len() > 1 && scenario.meta.order != Order::Any {
            for step in &mut steps {
                step.expectation.group = Some(Group::unnamed(number));
            }
        }
        branch.steps.extend(steps);
    }
}

fn is_same(one: &Step, other: &Step) -> bool {
    let mut expectation = other.expectation.clone();
    expectation.calls = one.expectation.calls;
    one.expectation == expectation && one.response == other.response
}

fn counted(calls: &[LaterCall]) -> Vec<Step> {
    let mut steps: Vec<(Step, u64)> = Vec::new();
    for call in calls {
        match steps.iter_mut().find(|(step, _)| is_same(step, &call.step)) {
            Some((_, count)) => *count += 1,
            None => steps.push((call.step.clone(), 1)),
        }
    }
    let with_bounds = |(mut step, count): (Step, u64)| {
        let slack = u64::from(count > MOST_EXACT_CALLS);
        step.expectation.calls = Bounds {
            min: count - slack,
            max: Some(count + slack),
        };
        step
    };
    steps.into_iter().map(with_bounds).collect()
}

/// The step from which on the scenario's own steps take just these calls, if there is one.
fn resumed_step(steps: &[Step], calls: &[LaterCall], first_free: usize) -> Option<usize> {
    let is_grouped = |a: usize, b: usize| {
        steps[a]
            .expectation
            .shares_group_with(&steps[b].expectation)
    };
    let (mut counts, mut last) = (BTreeMap::new(), None);
    for call in calls {
        let AnswerSource::Step(step) = call.source else {
            return None;
        };
        if last
            .replace(step)
            .is_some_and(|last| last > step && !is_grouped(last, step))
        {
            return None;
        }
        *counts.entry(step).or_insert(0) += 1;
    }
    let first = *counts.keys().next()?;
    let is_met = |index: usize| {
        let (count, calls) = (
            counts.get(&index).copied().unwrap_or(0),
            steps[index].expectation.calls,
        );
        count >= calls.min && calls.max.is_none_or(|max| count <= max)
    };
    let begins_block = first == 0 || !is_grouped(first - 1, first);
    (first >= first_free && begins_block && (first..steps.len()).all(is_met)).then_some(first)
}
