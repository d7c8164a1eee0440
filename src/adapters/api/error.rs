//! The error of the Rust API.

use std::fmt::{self, Display};

use crate::adapters::reporters::{Palette, text_report};
use crate::domain::replay::Verdict;

/// Why a scenario could not start, or did not pass. Both `{}` and `{:?}` print the whole explanation.
pub struct Error {
    kind: ErrorKind,
    text: String,
    verdict: Option<Box<Verdict>>,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The scenario cannot be read, or is not valid.
    InvalidScenario,
    /// A setting is wrong, or the session could not be set up.
    Setup,
    /// The calls did not pass, or the recording was not saved. [`Error::verdict`] says why.
    Failed,
}

impl Error {
    pub(super) fn invalid(cause: impl Display) -> Self {
        Self {
            kind: ErrorKind::InvalidScenario,
            ..Self::new(cause)
        }
    }

    pub(super) fn new(cause: impl Display) -> Self {
        Self {
            kind: ErrorKind::Setup,
            text: format!("{cause:#}"),
            verdict: None,
        }
    }

    pub(super) fn unless_passed(verdict: &Verdict) -> Result<(), Self> {
        if verdict.passed() {
            return Ok(());
        }
        Err(Self {
            kind: ErrorKind::Failed,
            text: text_report(verdict, Palette::PLAIN),
            verdict: Some(Box::new(verdict.clone())),
        })
    }

    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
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
