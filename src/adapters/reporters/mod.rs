//! Verdicts and diagnostics, for people and for programs.
//!
//! `formats` holds the four reporters. Each reports one verdict through `text`, `json`, `junit` or
//! `html`, and many through `suite`. `reason`, `mismatch`, `mistakes` and `step_list` put a failure into words.

mod bats;
mod contract;
mod faults;
mod formats;
mod github;
mod html;
mod json;
mod junit;
mod lines;
mod mismatch;
mod mistakes;
mod painted;
mod palette;
mod preview;
mod printed;
mod reason;
mod recording;
mod spool;
mod step_list;
mod suggestion;
mod suite;
mod test_record;
mod text;
mod validation;
mod xml;

pub use bats::{explain_plan, refused_call};
pub use contract::check_reporter;
pub use faults::{FaultLines, faults_ending, target_name, with_fault};
pub use formats::{HtmlReporter, JsonReporter, JunitReporter, TextReporter};
pub use github::{annotations, step_summary};
pub use lines::lcov;
pub use mismatch::{describe_call, explain_call, refusal_line};
pub use palette::Palette;
pub use preview::preview;
pub use printed::printed_lines;
pub use recording::recording_summary;
pub use spool::set_output_aside;
pub use suite::{
    accepting_line, progress_lines, repeated_failure_lines, starting_line, suite_ending, test_lines,
};
pub use text::text_report;
pub use validation::{CheckedFile, validation_json, validation_text};
