//! The error of the Rust API.

use std::fmt::{self, Display};

use crate::adapters::reporters::{Palette, text_report};
use crate::domain::replay::Verdict;

/// Why a scenario could not start, or did not pass. Both `{}` and `{:?}` print the whole explanation.
pub struct Error {
    text: String,
    verdict: Option<Box<Verdict>>,
}

impl Error {
    pub(super) fn new(cause: impl Display) -> Self {
        Self {
            text: format!("{cause:#}"),
            verdict: None,
        }
    }

    pub(super) fn unless_passed(verdict: &Verdict) -> Result<(), Self> {
        if verdict.passed() {
            return Ok(());
        }
        Err(Self {
            text: text_report(verdict, Palette::PLAIN),
            verdict: Some(Box::new(verdict.clone())),
        })
    }

    /// The verdict that did not pass, or `None` if it did not come to one.
    pub fn verdict(&self) -> Option<&Verdict> {
        self.verdict.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

/// `unwrap` and a test that returns an error both print this form.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
