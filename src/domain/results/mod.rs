//! What the stored verdicts of many runs amount to.

mod merge;
mod run;
mod usage;

pub use merge::Merged;
pub use run::{RunDescription, StoredOutcome, StoredVerdict, UNFINISHED};
pub use usage::{Checkout, ScenarioUse};
