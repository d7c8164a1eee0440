//! The state of a session: a journal of what happened, and the counters that follow from it.

use serde::{Deserialize, Serialize};

use super::mismatch::Mismatch;
use crate::domain::pattern::Captures;
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, is_default};

/// The number of a counter. All start at zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Counter(pub u32);

impl Counter {
    pub const PER_STEP: u32 = 5;

    /// How many calls a step has taken.
    pub fn count(step: u32) -> Self {
        Self(step * Self::PER_STEP)
    }

    /// Where a search that starts at this step may go on, because the like steps between are used up.
    pub fn resume(step: u32) -> Self {
        Self(step * Self::PER_STEP + 1)
    }

    /// The floor, ceiling and unmet count of the lane that begins at this step.
    pub fn cursor(lane: u32) -> [Self; 3] {
        [2, 3, 4].map(|offset| Self(lane * Self::PER_STEP + offset))
    }
}

/// A view of a session inside a transaction.
pub trait Progress {
    fn counter(&self, counter: Counter) -> Result<u64, AdapterError>;
    fn capture(&self, name: &str) -> Result<Option<Bytes>, AdapterError>;
}

/// What a store calls an entry. Later entries have higher ids.
pub type EntryId = u64;

/// One atomic change. It holds the new values rather than differences, so applying it twice is harmless.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub fact: Fact,
    #[serde(rename = "cells", default, skip_serializing_if = "is_default")]
    pub counters: Vec<(Counter, u64)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub captures: Captures,
}

impl From<Fact> for Entry {
    fn from(fact: Fact) -> Self {
        Self {
            fact,
            counters: Vec::new(),
            captures: Captures::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Call(CallRecord),
    /// A conversation bound captures.
    Bound,
    /// A conversation received all the input that it awaited.
    Settled {
        call: EntryId,
    },
    /// A call that was taken could not be answered as the scenario says.
    Failed {
        call: EntryId,
        reason: String,
    },
    /// The real tool behind a passthrough call ended.
    Exited {
        call: EntryId,
        exit: i32,
    },
}

/// A call as reports show it, with secrets masked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallRecord {
    pub argv: Vec<Bytes>,
    pub cwd: Bytes,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stdin: Option<Bytes>,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Matched {
        step: u32,
        exit: u8,
        /// A call that awaits input fails unless a `Settled` follows, so that killing it cannot pass.
        #[serde(default, skip_serializing_if = "is_default")]
        awaits_input: bool,
    },
    Unexpected(Box<Mismatch>),
    Passthrough,
}

/// Progress held in memory.
#[cfg(test)]
impl Progress for Vec<Entry> {
    fn counter(&self, wanted: Counter) -> Result<u64, AdapterError> {
        Ok(self
            .iter()
            .flat_map(|entry| &entry.counters)
            .rfind(|(counter, _)| *counter == wanted)
            .map_or(0, |(_, value)| *value))
    }

    fn capture(&self, name: &str) -> Result<Option<Bytes>, AdapterError> {
        Ok(self
            .iter()
            .rev()
            .find_map(|entry| entry.captures.get(name).cloned()))
    }
}
