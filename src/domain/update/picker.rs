//! How far the run of an update has come through the steps.

use std::collections::BTreeSet;

use super::captures::bound_by;
use super::counters::{guesses, last_taken};
use super::sighting::{Guide, Sighting};
use crate::domain::replay::{Counter, Key, Matcher, Need, PlannedStep, possible_steps};
use crate::domain::scenario::Order;
use crate::domain::system::AdapterError;

pub struct Picker<'a> {
    pub matcher: Matcher<'a>,
    pub guide: &'a Guide,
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

    /// The steps whose arguments could fit.
    pub(super) fn indexed(&self) -> Result<Vec<usize>, AdapterError> {
        let call = self.matcher.criteria.call;
        let steps = possible_steps(self.matcher.plan, &call.argv)?;
        Ok(steps.into_iter().map(|step| step as usize).collect())
    }

    fn is_per_command(&self) -> bool {
        self.matcher.criteria.variables.meta.order == Order::PerCommand
    }

    fn lane(&self) -> Result<usize, AdapterError> {
        if !self.is_per_command() {
            return Ok(0);
        }
        let key = Key::Lane(self.matcher.criteria.call.command()).hash();
        Ok(self.matcher.plan.next_indexed(key, 0)?.unwrap_or(0) as usize)
    }

    pub(super) fn block(&self, step: usize) -> Result<usize, AdapterError> {
        Ok(self.step(step)?.placement.block_start as usize)
    }

    /// The block of the last step that a call of this lane fitted.
    pub(super) fn position(&self) -> Result<Option<usize>, AdapterError> {
        let last = self.matcher.progress.counter(last_taken(self.lane()?))?;
        last.checked_sub(1)
            .map(|step| self.block(step as usize))
            .transpose()
    }

    /// Whether the step lies ahead, and nothing before it still awaits a call.
    pub(super) fn is_next(&self, step: usize) -> Result<bool, AdapterError> {
        let floor = self.position()?.unwrap_or(0);
        let command = self.matcher.criteria.call.command();
        for earlier in floor..self.block(step)? {
            let expectation = self.step(earlier)?.expectation;
            let is_in_lane = !self.is_per_command() || expectation.command() == command;
            if is_in_lane && self.uses(earlier)? < expectation.calls.min {
                return Ok(false);
            }
        }
        Ok(step >= floor)
    }

    pub(super) fn is_open(&self, step: usize) -> Result<bool, AdapterError> {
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
        sighting: &Sighting,
    ) -> Result<Vec<(Counter, u64)>, AdapterError> {
        if !sighting.fitting.contains(&step) {
            return Ok(vec![(
                guesses(step),
                self.matcher.progress.counter(guesses(step))? + 1,
            )]);
        }
        Ok(vec![
            (Counter::count(step as u32), self.count(step)? + 1),
            (last_taken(self.lane()?), step as u64 + 1),
        ])
    }

    /// What a call that was only taken for the step has bound must not keep the step's own call out.
    pub(super) fn doubtful_captures(&self, step: usize) -> Result<BTreeSet<String>, AdapterError> {
        if self.count(step)? > 0 || self.uses(step)? == 0 {
            return Ok(BTreeSet::new());
        }
        Ok(bound_by(
            &self.step(step)?.expectation,
            self.matcher.criteria.variables.meta,
        ))
    }
}
