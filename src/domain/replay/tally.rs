//! Reads the results of the steps and the calls off a session's journal.

use std::collections::{BTreeMap, BTreeSet};

use super::journal::{CallRecord, Counter, Entry, EntryId, Fact, Outcome};
use super::plan::PlannedStep;
use super::results::{CallResult, StepResult};
use crate::domain::system::FAILURE;

const PENDING: &str = "the call was killed, or is still running, while its script awaits input";
const UNDECIDED: &str = "the call was killed, or is still running, while its stdin is awaited";

#[derive(Debug, thiserror::Error)]
#[error("the session's journal is corrupt: its entries do not add up")]
pub struct CorruptJournal;

pub struct Tally {
    pub steps: Vec<StepResult>,
    pub calls: BTreeMap<EntryId, CallResult>,
    pub warnings: BTreeSet<String>,
}

impl Tally {
    pub fn of(
        planned: Vec<PlannedStep>,
        journal: Vec<(EntryId, Entry)>,
    ) -> Result<Self, CorruptJournal> {
        let uncalled = |step: PlannedStep| StepResult::new(step.location, step.expectation, 0);
        let mut tally = Self {
            steps: planned.into_iter().map(uncalled).collect(),
            calls: BTreeMap::new(),
            warnings: BTreeSet::new(),
        };
        for (id, entry) in journal {
            match entry.fact {
                Fact::Call(record) | Fact::Reading(record) => {
                    tally.add_call(id, record, &entry.counters)?
                }
                Fact::Decided { reading, record } => {
                    tally.calls.remove(&reading).ok_or(CorruptJournal)?;
                    tally.add_call(id, record, &entry.counters)?;
                }
                Fact::Bound => {}
                Fact::Warned { warning } => {
                    tally.warnings.insert(warning);
                }
                Fact::Settled { call } => tally.call(call)?.failure = None,
                Fact::Exited { call, exit } => tally.call(call)?.exit = Some(exit),
                Fact::Failed { call, reason } => {
                    let result = tally.call(call)?;
                    result.exit = Some(FAILURE);
                    result.failure = Some(reason);
                }
            }
        }
        Ok(tally)
    }

    fn call(&mut self, id: EntryId) -> Result<&mut CallResult, CorruptJournal> {
        self.calls.get_mut(&id).ok_or(CorruptJournal)
    }

    fn add_call(
        &mut self,
        id: EntryId,
        record: CallRecord,
        counters: &[(Counter, u64)],
    ) -> Result<(), CorruptJournal> {
        let mut result = CallResult {
            record,
            exit: None,
            failure: None,
        };
        match result.record.outcome {
            Outcome::Matched {
                step,
                exit,
                awaits_input,
            } => {
                self.count(step, counters)?;
                result.exit = exit;
                if awaits_input {
                    result.failure = Some(PENDING.into());
                }
            }
            Outcome::Stubbed {
                exit, awaits_input, ..
            } => {
                result.exit = exit;
                result.failure = awaits_input.then(|| PENDING.into());
            }
            Outcome::Unexpected(_) => result.exit = Some(FAILURE),
            Outcome::Passthrough => {}
            Outcome::Undecided => result.failure = Some(UNDECIDED.into()),
        }
        self.calls.insert(id, result);
        Ok(())
    }

    /// Counts come from the journal alone, and must agree with what the call saw when it was made.
    fn count(&mut self, step: u32, counters: &[(Counter, u64)]) -> Result<(), CorruptJournal> {
        let result = self.steps.get_mut(step as usize).ok_or(CorruptJournal)?;
        let had_room = result.expectation.calls.has_room(result.count);
        result.count += 1;
        if had_room && counters.contains(&(Counter::count(step), result.count)) {
            Ok(())
        } else {
            Err(CorruptJournal)
        }
    }
}
