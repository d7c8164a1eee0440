//! Verdicts and diagnostics, for people and for programs.

mod contract;
mod json;
mod junit;
mod mismatch;
mod mistakes;
mod palette;
mod preview;
mod printed;
mod reason;
mod recording;
mod step_list;
mod suggestion;
mod text;
mod validation;
mod xml;

pub use contract::check_reporter;
pub use json::JsonReporter;
pub use junit::JunitReporter;
pub use mismatch::describe_call;
pub use palette::Palette;
pub use preview::preview;
pub use printed::printed_lines;
pub use recording::recording_summary;
pub use text::{TextReporter, text_report};
pub use validation::{CheckedFile, validation_json, validation_text};
