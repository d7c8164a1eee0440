//! The verdict on a session, as plain data for reporters.

use std::collections::BTreeMap;

use super::journal::{CallRecord, Counter, Entry, EntryId, Fact, Outcome};
use super::plan::PlannedStep;
use crate::domain::redaction::Redactor;
use crate::domain::scenario::Expectation;
use crate::domain::text::plural;

pub struct Verdict {
    pub scenario: String,
    /// The scenario file, as the user named it.
    pub file: String,
    pub session: String,
    pub steps: Vec<StepResult>,
    pub calls: Vec<CallResult>,
    /// What went wrong with the session itself.
    pub fault: Option<String>,
    pub child: Option<ChildResult>,
    pub allow_unexpected: bool,
}

pub struct StepResult {
    pub line: u32,
    pub expectation: Expectation,
    pub count: u64,
}

impl StepResult {
    pub fn passed(&self) -> bool {
        self.count >= self.expectation.calls.min
    }
}

pub struct CallResult {
    pub record: CallRecord,
    pub exit: Option<i32>,
    /// Why a call that was taken went wrong.
    pub failure: Option<String>,
}

impl CallResult {
    pub fn is_unexpected(&self) -> bool {
        matches!(self.record.outcome, Outcome::Unexpected(_))
    }

    pub fn mask(&mut self, redactor: &Redactor) {
        let CallRecord {
            argv,
            cwd,
            stdin,
            outcome,
        } = &mut self.record;
        let quoted = if let Outcome::Unexpected(mismatch) = outcome {
            mismatch.texts()
        } else {
            Vec::new()
        };
        argv.iter_mut()
            .chain([cwd])
            .chain(stdin)
            .chain(quoted)
            .for_each(|text| *text = redactor.mask(text));
        self.failure = self
            .failure
            .as_ref()
            .map(|reason| redactor.mask_text(reason));
    }
}

#[derive(Clone, Copy)]
pub struct ChildResult {
    pub exit: i32,
    pub expected: i32,
}

#[derive(Debug, thiserror::Error)]
#[error("the session's journal is corrupt: its entries do not add up")]
pub struct CorruptJournal;

/// Counts come from the journal alone, and must agree with the counts that calls saw when they were made.
pub fn tally(
    planned: Vec<PlannedStep>,
    journal: Vec<(EntryId, Entry)>,
) -> Result<(Vec<StepResult>, Vec<CallResult>), CorruptJournal> {
    let mut steps: Vec<_> = planned
        .into_iter()
        .map(|step| StepResult {
            line: step.line,
            expectation: step.expectation,
            count: 0,
        })
        .collect();
    let mut calls = BTreeMap::new();
    for (id, entry) in journal {
        match entry.fact {
            Fact::Call(record) => {
                let (exit, failure) = match record.outcome {
                    Outcome::Matched {
                        step,
                        exit,
                        awaits_input,
                    } => {
                        let result = steps.get_mut(step as usize).ok_or(CorruptJournal)?;
                        result.count += 1;
                        let in_step = entry
                            .counters
                            .contains(&(Counter::count(step), result.count));
                        if !in_step || !result.expectation.calls.has_room(result.count - 1) {
                            return Err(CorruptJournal);
                        }
                        let pending = "the call was killed, or is still running, while its script awaits input";
                        (Some(exit.into()), awaits_input.then(|| pending.into()))
                    }
                    Outcome::Unexpected(_) => (Some(1), None),
                    Outcome::Passthrough => (None, None),
                };
                calls.insert(
                    id,
                    CallResult {
                        record,
                        exit,
                        failure,
                    },
                );
            }
            Fact::Bound => {}
            Fact::Settled { call } => calls.get_mut(&call).ok_or(CorruptJournal)?.failure = None,
            Fact::Exited { call, exit } => {
                calls.get_mut(&call).ok_or(CorruptJournal)?.exit = Some(exit)
            }
            Fact::Failed { call, reason } => {
                let result = calls.get_mut(&call).ok_or(CorruptJournal)?;
                (result.exit, result.failure) = (Some(1), Some(reason));
            }
        }
    }
    Ok((steps, calls.into_values().collect()))
}

impl Verdict {
    /// For a session that could not be started or found.
    pub fn of_fault(file: &str, fault: &str) -> Self {
        Self {
            scenario: file.into(),
            file: file.into(),
            session: String::new(),
            steps: Vec::new(),
            calls: Vec::new(),
            fault: Some(fault.into()),
            child: None,
            allow_unexpected: false,
        }
    }

    pub fn consumed_steps(&self) -> usize {
        self.steps.iter().filter(|step| step.count > 0).count()
    }

    pub fn call_fails(&self, call: &CallResult) -> bool {
        call.failure.is_some() || (call.is_unexpected() && !self.allow_unexpected)
    }

    pub fn child_failure(&self) -> Option<String> {
        self.child
            .filter(|child| child.exit != child.expected)
            .map(|child| match child.expected {
                0 => format!("the command exited with code {}", child.exit),
                expected => format!(
                    "the command exited with code {}, not {expected}",
                    child.exit
                ),
            })
    }

    /// Every reason for failure in one line, or `None` for a pass.
    pub fn error(&self) -> Option<String> {
        let failing = || self.calls.iter().filter(|call| self.call_fails(call));
        let counts = [
            (
                self.steps.iter().filter(|step| !step.passed()).count(),
                "unsatisfied step",
            ),
            (
                failing().filter(|call| call.is_unexpected()).count(),
                "unexpected call",
            ),
            (
                failing().filter(|call| !call.is_unexpected()).count(),
                "failed call",
            ),
        ];
        let counted = counts
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| plural(count, noun));
        let reasons: Vec<_> = self
            .fault
            .clone()
            .into_iter()
            .chain(counted)
            .chain(self.child_failure())
            .collect();
        (!reasons.is_empty()).then(|| reasons.join("; "))
    }

    pub fn passed(&self) -> bool {
        self.error().is_none()
    }
}
