//! The plans of `stub` and `unstub` in bats.
//!
//! A plan is no scenario: it grows after calls, and a wrong call uses up its line.

mod line;
mod plan;
mod words;

pub use line::{Line, Wanted};
pub use plan::{BatsPlan, Deviation, PlanEntry, first_difference};
