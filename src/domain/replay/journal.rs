//! The state of a session: a journal of what happened, and the counters that follow from it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::mismatch::Mismatch;
use crate::domain::files::FileIdentity;
use crate::domain::pattern::Captures;
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, is_default};

/// Names one of the numbers that make up a session's progress. Each is zero until it is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Counter(pub(crate) u32);

impl Counter {
    pub(crate) const PER_STEP: u32 = 5;

    /// The counter's place among those of its session, from 0.
    pub fn index(self) -> u32 {
        self.0
    }

    /// How many calls a step has taken.
    pub(crate) fn count(step: u32) -> Self {
        Self(step * Self::PER_STEP)
    }

    /// Where a search that starts at this step may go on, because the like steps between are used up.
    pub(crate) fn resume(step: u32) -> Self {
        Self(step * Self::PER_STEP + 1)
    }

    /// The floor, ceiling and unmet count of the lane that begins at this step.
    pub(crate) fn cursor(lane: u32) -> [Self; 3] {
        [2, 3, 4].map(|offset| Self(lane * Self::PER_STEP + offset))
    }
}

/// The latest values that a session's entries have set, as a transaction sees them.
pub trait Progress {
    /// The value of a counter, which is 0 if no entry has set it.
    fn counter(&self, counter: Counter) -> Result<u64, AdapterError>;

    /// The value of a capture, if an entry has set it.
    fn capture(&self, name: &str) -> Result<Option<Vec<u8>>, AdapterError>;
}

impl dyn Progress + '_ {
    pub(crate) fn captured(&self, name: &str) -> Result<Option<Bytes>, AdapterError> {
        Ok(self.capture(name)?.map(Bytes))
    }
}

/// What a store calls an entry. Later entries have higher ids.
pub type EntryId = u64;

/// One atomic change to a session.
///
/// It holds new values rather than differences, so applying it twice is harmless.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub(crate) fact: Fact,
    #[serde(rename = "cells", default, skip_serializing_if = "is_default")]
    pub(crate) counters: Vec<(Counter, u64)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) captures: Captures,
}

impl Entry {
    pub(crate) fn of(fact: Fact) -> Self {
        Self {
            fact,
            counters: Vec::new(),
            captures: Captures::new(),
        }
    }

    /// The counters that the entry sets, with their new values.
    pub fn counters(&self) -> impl Iterator<Item = (Counter, u64)> {
        self.counters.iter().copied()
    }

    /// The captures that the entry sets, with their new values.
    pub fn captures(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.captures
            .iter()
            .map(|(name, value)| (name.as_str(), &**value))
    }

    /// The whole entry as one line of JSON, without a line end. Its fields are not public.
    pub fn encode(&self) -> Result<String, AdapterError> {
        serde_json::to_string(self).map_err(AdapterError::new)
    }

    /// Reads what [`Entry::encode`] wrote, in this release or an earlier one.
    pub fn decode(encoded: &str) -> Result<Self, AdapterError> {
        serde_json::from_str(encoded)
            .map_err(|error| AdapterError::new(format!("it is corrupt: {error}")))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Call(CallRecord),
    /// A call must read its stdin before a step can be chosen. Unless a `Decided` follows, it died meanwhile.
    Reading(CallRecord),
    /// This is the call that was `Reading`, now that it has its stdin.
    Decided {
        reading: EntryId,
        record: CallRecord,
    },
    /// A call showed something that makes a pass worth less than it seems.
    Warned {
        warning: String,
    },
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
    /// The real tool behind a passthrough call ended, or the command of a computed answer did.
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
    /// When the call came, in microseconds since the Unix epoch. Earlier releases did not note it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: Option<u64>,
    /// In a run with markers, the commands of the script that led to the call.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stack: Option<Bytes>,
    /// In a run with a failure, the pipe or the file that the call prints to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Option<FileIdentity>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Matched {
        step: u32,
        /// A computed answer has none until an `Exited` follows.
        exit: Option<i32>,
        /// A call that awaits input fails unless a `Settled` follows, so that killing it cannot pass.
        #[serde(default, skip_serializing_if = "is_default")]
        awaits_input: bool,
    },
    /// No step took the call, and the stub at this index did.
    Stubbed {
        stub: u32,
        exit: Option<i32>,
        #[serde(default, skip_serializing_if = "is_default")]
        awaits_input: bool,
    },
    Unexpected(Box<Mismatch>),
    Passthrough,
    /// Nothing has been decided yet.
    Undecided,
}

/// Progress that is held in memory.
#[derive(Default)]
pub struct MemoryProgress {
    counters: HashMap<Counter, u64>,
    captures: Captures,
}

impl MemoryProgress {
    pub fn bind(&mut self, captures: Captures) {
        self.captures.extend(captures);
    }

    pub fn apply(&mut self, entry: &Entry) {
        self.counters.extend(entry.counters());
        self.captures.extend(entry.captures.clone());
    }
}

impl Progress for MemoryProgress {
    fn counter(&self, counter: Counter) -> Result<u64, AdapterError> {
        Ok(self.counters.get(&counter).copied().unwrap_or(0))
    }

    fn capture(&self, name: &str) -> Result<Option<Vec<u8>>, AdapterError> {
        Ok(self.captures.get(name).map(|value| value.to_vec()))
    }
}
