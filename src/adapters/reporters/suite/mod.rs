//! The reports of a run of many tests.

mod json;
mod junit;
mod text;

pub use text::{progress_lines, starting_line, suite_ending, test_lines};

use super::html;
use super::palette::Palette;
use super::test_record::Suite;
use crate::domain::system::AdapterError;
use crate::domain::text::Keyword;

#[derive(Clone, Copy, PartialEq)]
pub enum SuiteFormat {
    Text,
    Json,
    Junit,
    Html,
}

impl Keyword for SuiteFormat {
    const WORDS: &[(&str, Self)] = &[
        ("text", Self::Text),
        ("json", Self::Json),
        ("junit", Self::Junit),
        ("html", Self::Html),
    ];
}

impl SuiteFormat {
    pub fn report(self, suite: &Suite) -> Result<String, AdapterError> {
        match self {
            Self::Text => Ok(text::report(suite, Palette::PLAIN)),
            Self::Json => json::report(suite),
            Self::Junit => junit::report(suite),
            Self::Html => html::page(suite),
        }
    }
}
