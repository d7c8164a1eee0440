//! Asks what a script does when one of its calls fails.
//!
//! The `injection` of a failure rewrites the scenario, so a call is answered as in any other replay.
//! `outcome` judges the run, and `branch` writes it down.

mod branch;
mod injection;
mod outcome;

pub use branch::{LaterCall, SAVED_PREFIX, begin_branch, complete_branch};
pub use injection::{
    AnswerSource, Answers, FaultKind, Rewritten, Spot, catch_all, without_real_tools,
};
pub use outcome::{Fault, FaultOutcome, FaultTarget, lasting_targets, targets};
