//! The reports of a run of many tests.

pub mod faults_json;
pub mod json;
pub mod junit;
pub mod text;

pub use text::{
    accepting_line, progress_lines, repeated_failure_lines, starting_line, suite_ending, test_lines,
};
