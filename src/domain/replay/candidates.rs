//! Finds the steps of a window that are worth comparing with a call, without reading the others.

use std::ops::Range;

use super::cursor::Cursor;
use super::journal::{Counter, Progress};
use super::lookup::{ReadStdin, Trail, step_trails};
use super::plan::{Placement, Plan, PlannedStep};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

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
        let calls_of = |steps: &[u32]| -> Result<u64, AdapterError> {
            let counts = steps
                .iter()
                .map(|&step| progress.counter(Counter::count(step)));
            counts.sum()
        };
        for twins in &self.after_twins {
            if calls_of(&twins.steps)? <= calls_of(&twins.followers)? {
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
    trail: Trail,
    next: Option<u32>,
    /// Its first step, for as long as every step seen has been used up.
    used_up_since: Option<u32>,
}

impl<'a> Candidates<'a> {
    pub fn new(
        plan: &'a dyn Plan,
        progress: &'a dyn Progress,
        argv: &[Bytes],
        stdin: ReadStdin,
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
            candidates.add_run(Trail::Every, window.start)?;
        } else {
            for trail in step_trails(plan, argv, stdin, window)? {
                candidates.add_run(trail, window.start)?;
            }
        }
        Ok(candidates)
    }

    fn add_run(&mut self, trail: Trail, from: u32) -> Result<(), AdapterError> {
        let Some(first) = trail.first_from(self.plan, from)? else {
            return Ok(());
        };
        let mut run = Run {
            trail,
            next: Some(first),
            used_up_since: None,
        };
        // A step's shortcut belongs to the one keyed trail that the step lies on.
        if matches!(trail, Trail::Keyed(_) | Trail::Replaced(_)) {
            let resume = self.progress.counter(Counter::resume(first))? as u32;
            run.next = Some(first.max(resume));
            run.used_up_since = Some(first);
        }
        self.runs.push(run);
        Ok(())
    }

    pub fn next_candidate(&mut self) -> Result<Option<Candidate>, AdapterError> {
        while let Some((step, run)) = earliest(&mut self.runs, self.end) {
            run.next = run.trail.first_from(self.plan, step + 1)?;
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
            if matches!(run.trail, Trail::Replaced(_)) {
                run.next = None;
            } else if planned.placement.is_released(self.progress)? {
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
