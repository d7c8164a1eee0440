//! Goes through the calls, and puts right each one that fits no open step.
//!
//! The search and the number of mistakes are bounded, so the work grows only with the journal.

use std::cell::RefCell;

use super::comparison::Comparison;
use super::mistake::{Alignment, Mistake, MistakeKind};
use super::position::Position;
use crate::domain::pattern::{Captures, Scope, Variables};
use crate::domain::replay::journal::{CallRecord, Outcome};
use crate::domain::replay::mismatch::Mismatch;
use crate::domain::replay::plan::Plan;
use crate::domain::replay::results::{CallResult, StepResult};
use crate::domain::system::AdapterError;

/// A script with more mistakes than this is a different script.
pub const MOST_MISTAKES: usize = 50;
/// One comparison for each call is usual, but a wide group of patterns can take one for each step.
const COMPARISONS_PER_CALL: usize = 20;
const SPARE_COMPARISONS: usize = 100_000;

pub fn align(
    plan: &dyn Plan,
    variables: &Variables,
    steps: &[StepResult],
    calls: &[CallResult],
) -> Result<Alignment, AdapterError> {
    let captures = RefCell::new(Captures::new());
    let stored = |name: &str| Ok(captures.borrow().get(name).cloned());
    let aligner = Aligner {
        plan,
        steps,
        calls,
        position: Position::start(plan, steps, variables.meta.order),
        comparison: Comparison {
            steps,
            scope: Scope::new(variables, &stored),
            captures: &captures,
            made: 0,
        },
        is_in_step: true,
        last_was_wrong: false,
        found: Alignment::default(),
    };
    aligner.run()
}

pub struct Aligner<'a> {
    plan: &'a dyn Plan,
    pub steps: &'a [StepResult],
    pub calls: &'a [CallResult],
    pub position: Position<'a>,
    pub comparison: Comparison<'a>,
    /// The position is still the one that the session really had.
    pub is_in_step: bool,
    /// The latest call was a mistake.
    pub last_was_wrong: bool,
    pub found: Alignment,
}

/// Stubbed and passed-through calls have no place in the order.
pub fn is_for_a_step(call: &CallResult) -> bool {
    call.is_unexpected() || matches!(call.record.outcome, Outcome::Matched { .. })
}

impl<'a> Aligner<'a> {
    fn run(mut self) -> Result<Alignment, AdapterError> {
        let most_comparisons = SPARE_COMPARISONS + COMPARISONS_PER_CALL * self.calls.len();
        let mut is_complete = true;
        for index in 0..self.calls.len() {
            let mistakes = self.found.mistakes.len();
            let is_too_costly = mistakes > 0 && self.comparison.made > most_comparisons;
            if mistakes == MOST_MISTAKES || is_too_costly {
                let rest = self.calls[index..].iter();
                self.found.unexamined = rest.filter(|call| call.is_unexpected()).count();
                is_complete = false;
                break;
            }
            self.place(index)?;
        }
        if is_complete {
            self.join_moves();
            self.note_awaited()?;
        }
        Ok(self.found)
    }

    pub fn record(&self, call: usize) -> &'a CallRecord {
        &self.calls[call].record
    }

    /// The journal's diagnosis of a call, if it was made at the present position.
    pub fn diagnosis(&self, call: usize) -> Option<&'a Mismatch> {
        match &self.record(call).outcome {
            Outcome::Unexpected(mismatch) if self.is_in_step => Some(mismatch),
            _ => None,
        }
    }

    fn place(&mut self, call: usize) -> Result<(), AdapterError> {
        let record = self.record(call);
        let mut taken = None;
        // A stub or a passthrough rule may have got a call only because its step was held back.
        if !self.is_in_step {
            let fits = |step| self.comparison.fits(step, record);
            taken = self.position.offer(&record.argv, fits)?;
        } else if let Outcome::Matched { step, .. } = record.outcome {
            self.position.take(step as usize)?;
            taken = Some(step as usize);
        }
        if let Some(step) = taken {
            return self.note_fit(step, call);
        }
        if !is_for_a_step(&self.calls[call]) || self.note_repeat(call)? {
            return Ok(());
        }
        let kind = self.best_explanation(call)?;
        self.repair(call, kind)
    }

    fn note_fit(&mut self, step: usize, call: usize) -> Result<(), AdapterError> {
        self.last_was_wrong = false;
        if self.calls[call].is_unexpected() {
            self.found.displaced += 1;
            let expectation = &self.steps[step].expectation;
            self.found.has_unknowns |= !self.comparison.matches(expectation, self.record(call));
        }
        self.keep_captures(step, Some(call))
    }

    fn keep_captures(&mut self, step: usize, call: Option<usize>) -> Result<(), AdapterError> {
        let of_reply = self.plan.reply(step as u32)?.capture;
        let record = call.map(|call| self.record(call));
        self.comparison.keep_captures(step, record, of_reply);
        Ok(())
    }

    /// A script that tries a wrong call again has still made one mistake.
    fn note_repeat(&mut self, call: usize) -> Result<bool, AdapterError> {
        let Some(last) = self.found.mistakes.last_mut() else {
            return Ok(false);
        };
        let is_same = self.calls[last.call].record.argv == self.calls[call].record.argv;
        if !self.last_was_wrong || !is_same {
            return Ok(false);
        }
        last.repeats += 1;
        if let MistakeKind::Changed { step } = last.kind
            && self.position.lacks_calls(step)
        {
            self.position.take(step)?;
        }
        Ok(true)
    }

    fn repair(&mut self, call: usize, kind: MistakeKind) -> Result<(), AdapterError> {
        let is_diagnosed = self.is_in_step;
        self.position.put_right(&kind)?;
        match &kind {
            // The index of a wide group does not find a step by arguments that are masked.
            MistakeKind::Skipped { steps, fitting } if steps.is_empty() => {
                return self.note_fit(*fitting, call);
            }
            MistakeKind::Skipped { steps, fitting } => {
                for step in steps {
                    self.keep_captures(*step, None)?;
                }
                self.keep_captures(*fitting, Some(call))?;
                self.is_in_step = false;
            }
            MistakeKind::Changed { step } => {
                self.keep_captures(*step, Some(call))?;
                self.is_in_step = false;
            }
            _ => {}
        }
        self.last_was_wrong = true;
        self.found.mistakes.push(Mistake {
            call,
            kind,
            repeats: 0,
            is_diagnosed,
        });
        Ok(())
    }
}
