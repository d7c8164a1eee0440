//! Verdicts and diagnostics, for people and for programs.

mod contract;
mod faults;
mod faults_json;
mod html;
mod json;
mod junit;
mod mismatch;
mod mistakes;
mod painted;
mod palette;
mod preview;
mod printed;
mod reason;
mod recording;
mod step_list;
mod suggestion;
mod suite;
mod test_record;
mod text;
mod validation;
mod xml;

pub use contract::check_reporter;
pub use faults::{FaultRecord, faults_text, target_name};
pub use faults_json::faults_json;
pub use html::HtmlReporter;
pub use json::{JsonReporter, Report};
pub use junit::JunitReporter;
pub use mismatch::describe_call;
pub use palette::Palette;
pub use preview::preview;
pub use printed::printed_lines;
pub use recording::recording_summary;
pub use suite::{SuiteFormat, progress_lines, starting_line, suite_ending, test_lines};
pub use test_record::{Suite, TestName, TestRecord};
pub use text::{TextReporter, text_report};
pub use validation::{CheckedFile, validation_json, validation_text};
