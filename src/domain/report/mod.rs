//! What is known of finished tests, as plain data with its secrets masked.
//!
//! Workers send it, the results database stores it, and every report of many tests is made from it:
//! a `Suite` of `TestRecord`s, each with the `Report` of its session.

mod output;
mod session;
mod suite;

pub use output::{KeptOutput, TestOutput};
pub use session::{CallReport, MistakeReport, RefusalReport, Report, SiteReport, StepReport};
pub use suite::{Painted, Suite, SuiteKind, TestName, TestRecord};
