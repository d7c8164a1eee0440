//! How far a lane has come, and how a call moves it on.

use std::ops::Range;

use super::journal::{Counter, Progress};
use super::plan::{Placement, Plan};
use crate::domain::system::AdapterError;

/// The steps of a lane that a call is offered to.
pub struct Cursor {
    /// The lane's first step, which names it.
    lane: u32,
    pub window: Range<u32>,
    /// How many steps of the window's first block have not met their `min`.
    unmet: u32,
}

impl Cursor {
    pub fn read(lane: u32, plan: &dyn Plan, progress: &dyn Progress) -> Result<Self, AdapterError> {
        let [start, end, unmet] = Counter::cursor(lane);
        let end = progress.counter(end)? as u32;
        // No stored window ends at zero, so that is a lane which has taken no call.
        if end == 0 {
            let placement = plan.step(lane)?.placement;
            return Ok(Self::at(lane, &placement, placement.required));
        }
        let start = progress.counter(start)? as u32;
        let unmet = progress.counter(unmet)? as u32;
        Ok(Self {
            lane,
            window: start..end,
            unmet,
        })
    }

    fn at(lane: u32, placement: &Placement, unmet: u32) -> Self {
        let end = if unmet > 0 {
            placement.block_end
        } else {
            placement.reach
        };
        Self {
            lane,
            window: placement.block_start..end,
            unmet,
        }
    }

    /// The cursor once the step at `placement` has taken a call, which may have met its `min`.
    pub fn after_call(&self, placement: &Placement, meets_min: bool) -> Self {
        let same_block = placement.block_start == self.window.start;
        let mut unmet = if same_block {
            self.unmet
        } else {
            placement.required
        };
        if meets_min {
            unmet = unmet.saturating_sub(1);
        }
        Self::at(self.lane, placement, unmet)
    }

    /// The counters that store this cursor, with their values.
    pub fn counters(&self) -> [(Counter, u64); 3] {
        let [start, end, unmet] = Counter::cursor(self.lane);
        [
            (start, self.window.start.into()),
            (end, self.window.end.into()),
            (unmet, self.unmet.into()),
        ]
    }
}
