//! Matches calls with steps, keeps the journal, and judges it.

mod candidates;
mod cursor;
mod diagnosis;
mod examiner;
mod journal;
mod layout;
mod matcher;
#[cfg(test)]
mod matcher_model;
mod mismatch;
mod plan;
mod results;
mod tally;
mod verdict;

pub use diagnosis::diagnose;
pub use journal::{CallRecord, Counter, Entry, EntryId, Fact, MemoryProgress, Outcome, Progress};
pub use layout::{Layout, MemoryPlan};
pub use matcher::{Call, Decision, Matcher};
pub use mismatch::{Difference, Mismatch, Near, Reason};
pub use plan::{Placement, Plan, PlannedStep};
pub use results::{CallOutcome, CallResult, StepResult};
pub use tally::Tally;
pub use verdict::{ChildResult, Failure, Verdict};
