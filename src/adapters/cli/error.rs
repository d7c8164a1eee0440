//! The error of the Rust API.

use std::fmt::{self, Display};

use crate::adapters::reporters::{Palette, text_report};
use crate::domain::replay::Verdict;

/// Why a scenario could not start, or did not pass. Both `{}` and `{:?}` print the whole explanation.
pub struct Error(String);

impl Error {
    pub(super) fn new(cause: impl Display) -> Self {
        Self(format!("{cause:#}"))
    }

    pub(super) fn unless_passed(verdict: &Verdict) -> Result<(), Self> {
        if verdict.passed() {
            Ok(())
        } else {
            Err(Self(text_report(verdict, Palette::PLAIN)))
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// `unwrap` and a test that returns an error both print this form.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
