//! Finds the steps of a window that are worth comparing with a call, without reading the others.

use std::ops::Range;

use super::cursor::Cursor;
use super::journal::{Counter, Progress};
use super::plan::{Key, Placement, Plan, PlannedStep};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, command_of};

/// Up to this many steps are cheaper to read than to look up.
const NARROW_WINDOW: usize = 4;

impl Placement {
    /// Whether the step's chains have come as far as it.
    pub fn is_released(&self, progress: &dyn Progress) -> Result<bool, AdapterError> {
        for &(earlier, min) in self.after.iter().chain(&self.also_after) {
            if progress.counter(Counter::count(earlier))? < min {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

pub struct Candidate {
    pub step: u32,
    pub planned: PlannedStep,
    /// How many calls it has taken so far.
    count: u64,
}

impl Candidate {
    /// The counters that change when this step takes a call.
    pub fn counters_after_call(&self, cursor: &Cursor) -> Vec<(Counter, u64)> {
        let count = self.count + 1;
        let meets_min = count == self.planned.expectation.calls.min;
        let moved = cursor.after_call(&self.planned.placement, meets_min);
        let mut counters = vec![(Counter::count(self.step), count)];
        counters.extend(moved.counters());
        counters
    }
}

/// The steps in a window that could take the call and have calls left, in file order.
pub struct Candidates<'a> {
    plan: &'a dyn Plan,
    progress: &'a dyn Progress,
    end: u32,
    runs: Vec<Run>,
    /// Counters that let later calls skip the steps that this one found used up.
    pub shortcuts: Vec<(Counter, u64)>,
}

struct Run {
    /// The index key that its steps share. Without one it is every step.
    key: Option<u64>,
    next: Option<u32>,
    /// Its first step, for as long as every step seen has been used up.
    used_up_since: Option<u32>,
}

impl Run {
    fn every_step_from(start: u32) -> Self {
        Self {
            key: None,
            next: Some(start),
            used_up_since: None,
        }
    }

    fn following(&self, step: u32, plan: &dyn Plan) -> Result<Option<u32>, AdapterError> {
        match self.key {
            Some(key) => plan.next_indexed(key, step + 1),
            None => Ok(Some(step + 1)),
        }
    }
}

impl<'a> Candidates<'a> {
    pub fn new(
        plan: &'a dyn Plan,
        progress: &'a dyn Progress,
        argv: &[Bytes],
        window: &Range<u32>,
    ) -> Result<Self, AdapterError> {
        let mut candidates = Self {
            plan,
            progress,
            end: window.end,
            runs: Vec::new(),
            shortcuts: Vec::new(),
        };
        if window.len() <= NARROW_WINDOW {
            candidates.runs.push(Run::every_step_from(window.start));
        } else {
            candidates.add_run(Key::Literal(argv), window.start)?;
            candidates.add_run(Key::Patterned(command_of(argv)), window.start)?;
        }
        Ok(candidates)
    }

    fn add_run(&mut self, key: Key, from: u32) -> Result<(), AdapterError> {
        let key = key.hash();
        if let Some(first) = self.plan.next_indexed(key, from)? {
            let resume = self.progress.counter(Counter::resume(first))? as u32;
            self.runs.push(Run {
                key: Some(key),
                next: Some(first.max(resume)),
                used_up_since: Some(first),
            });
        }
        Ok(())
    }

    pub fn next_candidate(&mut self) -> Result<Option<Candidate>, AdapterError> {
        while let Some((step, run)) = earliest(&mut self.runs, self.end) {
            run.next = run.following(step, self.plan)?;
            let planned = self.plan.step(step)?;
            let count = self.progress.counter(Counter::count(step))?;
            if !planned.expectation.calls.has_room(count) {
                continue;
            }
            if let Some(first) = run.used_up_since.take()
                && first < step
            {
                self.shortcuts.push((Counter::resume(first), step.into()));
            }
            if planned.placement.is_released(self.progress)? {
                return Ok(Some(Candidate {
                    step,
                    planned,
                    count,
                }));
            }
        }
        Ok(None)
    }
}

/// The earliest step before `end` that any run has next, and that run.
fn earliest(runs: &mut [Run], end: u32) -> Option<(u32, &mut Run)> {
    runs.iter_mut()
        .filter_map(|run| Some((run.next?, run)))
        .filter(|(step, _)| *step < end)
        .min_by_key(|(step, _)| *step)
}
