//! The progress that a session would have made, under the matcher's own rules of order.

use std::collections::HashMap;

use super::mistake::MistakeKind;
use crate::domain::replay::candidates::Candidates;
use crate::domain::replay::cursor::Cursor;
use crate::domain::replay::journal::{Counter, Progress};
use crate::domain::replay::plan::{Key, Plan};
use crate::domain::replay::results::StepResult;
use crate::domain::scenario::Order;
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, command_of};

pub struct Position<'a> {
    plan: &'a dyn Plan,
    steps: &'a [StepResult],
    order: Order,
    counters: HashMap<Counter, u64>,
    /// A trial holds only its own changes, so that making one costs nothing.
    base: Option<&'a Position<'a>>,
}

impl Progress for Position<'_> {
    fn counter(&self, counter: Counter) -> Result<u64, AdapterError> {
        Ok(self.value(counter))
    }

    fn capture(&self, _: &str) -> Result<Option<Vec<u8>>, AdapterError> {
        Ok(None)
    }
}

impl<'a> Position<'a> {
    pub fn start(plan: &'a dyn Plan, steps: &'a [StepResult], order: Order) -> Self {
        Self {
            plan,
            steps,
            order,
            counters: HashMap::new(),
            base: None,
        }
    }

    /// A position that can be moved on without moving this one.
    pub fn trial(&self) -> Position<'_> {
        Position {
            base: Some(self),
            ..Position::start(self.plan, self.steps, self.order)
        }
    }

    fn value(&self, counter: Counter) -> u64 {
        match (self.counters.get(&counter), self.base) {
            (Some(value), _) => *value,
            (None, Some(base)) => base.value(counter),
            (None, None) => 0,
        }
    }

    fn count(&self, step: usize) -> u64 {
        self.value(Counter::count(step as u32))
    }

    pub fn lacks_calls(&self, step: usize) -> bool {
        self.count(step) < self.steps[step].expectation.calls.min
    }

    pub fn has_room(&self, step: usize) -> bool {
        let bounds = self.steps[step].expectation.calls;
        bounds.has_room(self.count(step))
    }

    pub fn share_lane(&self, command: &[u8], other: &[u8]) -> bool {
        self.order != Order::PerCommand || command == other
    }

    fn cursor(&self, command: &[u8]) -> Result<Option<Cursor>, AdapterError> {
        let lane = match self.order {
            _ if self.steps.is_empty() => None,
            Order::Strict | Order::Any => Some(0),
            Order::PerCommand => self.plan.next_indexed(Key::Lane(command).hash(), 0)?,
        };
        match lane {
            Some(lane) => Ok(Some(Cursor::read(lane, self.plan, self)?)),
            None => Ok(None),
        }
    }

    /// The first step that the command's lane has not moved past.
    pub fn floor(&self, command: &[u8]) -> Result<usize, AdapterError> {
        match self.cursor(command)? {
            Some(cursor) => Ok(cursor.window.start as usize),
            None => Ok(self.steps.len()),
        }
    }

    /// Whether the step could take a call now.
    pub fn is_open(&self, step: usize) -> Result<bool, AdapterError> {
        let Some(cursor) = self.cursor(self.steps[step].expectation.command())? else {
            return Ok(false);
        };
        if !cursor.window.contains(&(step as u32)) || !self.has_room(step) {
            return Ok(false);
        }
        self.plan.step(step as u32)?.placement.is_released(self)
    }

    /// Gives the call to the first open step that `fits` it, if there is one.
    pub fn offer(
        &mut self,
        argv: &[Bytes],
        mut fits: impl FnMut(usize) -> bool,
    ) -> Result<Option<usize>, AdapterError> {
        let Some(cursor) = self.cursor(command_of(argv))? else {
            return Ok(None);
        };
        let mut candidates = Candidates::new(self.plan, self, argv, None, &cursor.window)?;
        while let Some(candidate) = candidates.next_candidate()? {
            if fits(candidate.step as usize) {
                let mut counters = candidate.counters_after_call(&cursor);
                counters.extend(candidates.shortcuts);
                self.counters.extend(counters);
                return Ok(Some(candidate.step as usize));
            }
        }
        Ok(None)
    }

    /// Counts one call for the step.
    pub fn take(&mut self, step: usize) -> Result<(), AdapterError> {
        self.set_count(step, self.count(step) + 1)
    }

    /// Moves on to where the session would be without the mistake.
    pub fn put_right(&mut self, kind: &MistakeKind) -> Result<(), AdapterError> {
        match kind {
            MistakeKind::Skipped { steps, fitting } => {
                for step in steps {
                    self.satisfy(*step)?;
                }
                self.take(*fitting)
            }
            MistakeKind::Changed { step } => self.take(*step),
            MistakeKind::Added | MistakeKind::Moved { .. } | MistakeKind::Forbidden { .. } => {
                Ok(())
            }
        }
    }

    /// Counts the calls that the step lacks.
    fn satisfy(&mut self, step: usize) -> Result<(), AdapterError> {
        self.set_count(step, self.steps[step].expectation.calls.min)
    }

    fn set_count(&mut self, step: usize, count: u64) -> Result<(), AdapterError> {
        let expectation = &self.steps[step].expectation;
        if let Some(cursor) = self.cursor(expectation.command())? {
            let placement = self.plan.step(step as u32)?.placement;
            let moved = cursor.after_call(&placement, count == expectation.calls.min);
            self.counters.extend(moved.counters());
        }
        self.counters.insert(Counter::count(step as u32), count);
        Ok(())
    }

    /// The steps that must have more calls before `target` can have one.
    pub fn holding_back(&self, target: usize) -> Result<Vec<usize>, AdapterError> {
        let wanted = &self.steps[target].expectation;
        let block_start = self.plan.step(target as u32)?.placement.block_start as usize;
        let mut steps = Vec::new();
        for step in self.floor(wanted.command())?..target {
            let earlier = &self.steps[step].expectation;
            let same_chain = wanted.shares_chain_with(earlier);
            let comes_first = step < block_start || same_chain;
            let same_lane = self.share_lane(wanted.command(), earlier.command());
            if same_lane && comes_first && self.lacks_calls(step) {
                steps.push(step);
            }
        }
        Ok(steps)
    }
}
