//! Telling people and programs what happened.

use anyhow::Result;

use crate::domain::replay::Verdict;

pub trait Reporter {
    fn report(&self, verdict: &Verdict) -> Result<String>;
}

/// Remarks for the person at the terminal.
pub trait Console {
    fn note(&self, message: &str);
    /// The message is built only when tracing is on.
    fn trace(&self, message: &dyn Fn() -> Vec<String>);
}
