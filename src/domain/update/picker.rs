//! How far the run of an update has come through the steps.

use std::collections::BTreeSet;

use super::call_match::{CallMatch, UpdatePlan};
use super::captures::{bound_by, guesses};
use crate::domain::replay::{Counter, Key, Matcher, Need, PlannedStep, possible_steps};
use crate::domain::scenario::Order;
use crate::domain::system::AdapterError;

/// These two keep the work in proportion to the run. A short scenario is searched whole for each call.
const COMPARISONS_OF_A_RUN: usize = 16_000;
const LEAST_REACH: usize = 12;

/// Each is the index after a step, or 0 if there has been none.
#[derive(Clone, Copy)]
pub(super) struct LaneState {
    after_last_fit: u32,
    /// Its call may only have been taken for a changed one.
    pub after_last_use: u32,
}

impl LaneState {
    /// A lane has one counter for both.
    fn packed(self) -> u64 {
        u64::from(self.after_last_use) << u32::BITS | u64::from(self.after_last_fit)
    }

    fn unpacked(counter: u64) -> Self {
        Self {
            after_last_fit: counter as u32,
            after_last_use: (counter >> u32::BITS) as u32,
        }
    }
}

pub struct Picker<'a> {
    pub matcher: Matcher<'a>,
    pub plan: &'a UpdatePlan,
    /// A pipe can be read only once, so a real tool could not have it afterwards.
    pub needs_pipe: &'a dyn Fn(&Need) -> bool,
}

impl Picker<'_> {
    pub(super) fn step(&self, step: usize) -> Result<PlannedStep, AdapterError> {
        self.matcher.plan.step(step as u32)
    }

    pub(super) fn count(&self, step: usize) -> Result<u64, AdapterError> {
        self.matcher.progress.counter(Counter::count(step as u32))
    }

    /// The calls that fitted the step, and those that were taken for changed ones.
    pub(super) fn uses(&self, step: usize) -> Result<u64, AdapterError> {
        Ok(self.count(step)? + self.matcher.progress.counter(guesses(step))?)
    }

    pub(super) fn has_room(&self, step: usize) -> Result<bool, AdapterError> {
        Ok(self
            .step(step)?
            .expectation
            .calls
            .has_room(self.count(step)?))
    }

    pub(super) fn first_where(
        &self,
        steps: &[usize],
        test: impl Fn(usize) -> Result<bool, AdapterError>,
    ) -> Result<Option<usize>, AdapterError> {
        for &step in steps {
            if test(step)? {
                return Ok(Some(step));
            }
        }
        Ok(None)
    }

    /// How many like steps a call is compared with, to each side of the last one that was used.
    pub(super) fn reach(&self) -> usize {
        let steps = self.matcher.plan.step_count().max(1) as usize;
        (COMPARISONS_OF_A_RUN / steps).max(LEAST_REACH)
    }

    pub(super) fn lane_state(&self) -> Result<LaneState, AdapterError> {
        let packed = self.matcher.progress.counter(lane_counter(self.lane()?))?;
        Ok(LaneState::unpacked(packed))
    }

    pub(super) fn first_of_command(&self) -> Result<Option<usize>, AdapterError> {
        let key = Key::Lane(self.matcher.judge.call.command()).hash();
        Ok(self
            .matcher
            .plan
            .next_indexed(key, 0)?
            .map(|step| step as usize))
    }

    /// The steps whose arguments could fit.
    pub(super) fn indexed(&self) -> Result<Vec<usize>, AdapterError> {
        let call = self.matcher.judge.call;
        let place = self.lane_state()?.after_last_use;
        let steps = possible_steps(self.matcher.plan, &call.argv, place, self.reach() as u32)?;
        Ok(steps.into_iter().map(|step| step as usize).collect())
    }

    fn is_per_command(&self) -> bool {
        self.matcher.judge.variables.meta.order == Order::PerCommand
    }

    fn lane(&self) -> Result<usize, AdapterError> {
        if !self.is_per_command() {
            return Ok(0);
        }
        Ok(self.first_of_command()?.unwrap_or(0))
    }

    pub(super) fn block(&self, step: usize) -> Result<usize, AdapterError> {
        Ok(self.step(step)?.placement.block_start as usize)
    }

    /// The block of the last step that a call of this lane fitted.
    pub(super) fn position(&self) -> Result<Option<usize>, AdapterError> {
        self.lane_state()?
            .after_last_fit
            .checked_sub(1)
            .map(|step| self.block(step as usize))
            .transpose()
    }

    /// Whether the step lies ahead, and nothing before it still awaits a call.
    pub(super) fn is_next(&self, step: usize) -> Result<bool, AdapterError> {
        let floor = self.position()?.unwrap_or(0);
        let command = self.matcher.judge.call.command();
        for earlier in (floor..self.block(step)?).rev().take(self.reach()) {
            let expectation = self.step(earlier)?.expectation;
            let is_in_lane = !self.is_per_command() || expectation.command() == command;
            if is_in_lane && self.uses(earlier)? < expectation.calls.min {
                return Ok(false);
            }
        }
        Ok(step >= floor)
    }

    pub(super) fn is_open(&self, step: usize) -> Result<bool, AdapterError> {
        if self.plan.answers_by_position {
            return Ok(self.uses(step)? == 0);
        }
        Ok(self.has_room(step)?
            && self.is_next(step)?
            && self
                .step(step)?
                .placement
                .is_released(self.matcher.progress)?)
    }

    /// A guess does not move the position, since it may be wrong.
    pub(super) fn counters_after(
        &self,
        step: usize,
        call_match: &CallMatch,
    ) -> Result<Vec<(Counter, u64)>, AdapterError> {
        let mut lane = self.lane_state()?;
        lane.after_last_use = step as u32 + 1;
        let mut counter = guesses(step);
        if call_match.fitting.contains(&step) {
            lane.after_last_fit = lane.after_last_use;
            counter = Counter::count(step as u32);
        }
        Ok(vec![
            (counter, self.matcher.progress.counter(counter)? + 1),
            (lane_counter(self.lane()?), lane.packed()),
        ])
    }

    /// What a call that was only taken for the step has bound must not keep the step's own call out.
    pub(super) fn doubtful_captures(&self, step: usize) -> Result<BTreeSet<String>, AdapterError> {
        if self.count(step)? > 0 || self.uses(step)? == 0 {
            return Ok(BTreeSet::new());
        }
        Ok(bound_by(
            &self.step(step)?.expectation,
            self.matcher.judge.variables.meta,
        ))
    }
}

fn lane_counter(lane: usize) -> Counter {
    Counter::cursor(lane as u32)[0]
}

pub fn unfitting_calls(first_of_command: usize) -> Counter {
    Counter::cursor(first_of_command as u32)[2]
}
