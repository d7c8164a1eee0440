//! Matches calls with steps, keeps the journal, and judges it.

mod alignment;
mod arguments;
mod baseline;
mod call;
mod candidates;
mod criteria;
mod cursor;
mod diagnosis;
mod examiner;
mod excerpts;
mod file_criteria;
mod flags;
mod journal;
mod layout;
mod lookup;
mod marks;
#[cfg(test)]
mod marks_model;
mod matcher;
#[cfg(test)]
mod matcher_model;
mod mismatch;
mod names;
mod plan;
mod results;
mod secrets;
mod tally;
mod verdict;

pub use alignment::{Alignment, Mistake, MistakeKind, align};
pub use arguments::arguments_fit;
pub use baseline::{Baseline, environment_for_script};
pub use call::{Call, FileFacts, Need, Question};
pub use criteria::{CallJudge, Depth, Unmet, Watching};
pub use diagnosis::diagnose;
pub use examiner::Examiner;
pub use excerpts::Excerpts;
pub use file_criteria::start_key;
pub use flags::split_into_words;
pub use journal::{CallRecord, Counter, Entry, EntryId, Fact, MemoryProgress, Outcome, Progress};
pub use layout::{MemoryPlan, PlanLayout};
pub use lookup::possible_steps;
pub use matcher::{Decision, FittingStep, Matcher};
pub use mismatch::{Ban, Difference, Mismatch, Near, Reason};
pub use plan::{Key, Plan, PlannedStep};
pub use results::{CallOutcome, CallResult, StepResult};
pub use tally::Tally;
pub use verdict::{ChildResult, Failure, Printed, Refused, Verdict, WrongResult};
