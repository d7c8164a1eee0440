//! Telling people and programs what happened.

use crate::domain::replay::Verdict;
use crate::domain::system::AdapterError;

/// A format for the report of `exec` and `verify`, chosen by name with `--format`.
pub trait Reporter: Send + Sync {
    /// The name that users choose it by.
    fn name(&self) -> &'static str;

    /// The ending, without its dot, of a `--report-file` that chooses this format by itself.
    fn extension(&self) -> Option<&'static str> {
        None
    }

    /// The whole report. It must show each of the verdict's failures.
    fn report(&self, verdict: &Verdict, style: Style) -> Result<String, AdapterError>;
}

/// What the place that a report goes to can show.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Style {
    /// It is a terminal that takes ANSI colours.
    pub colour: bool,
}

/// Remarks for the person at the terminal.
pub trait Console {
    fn note(&self, message: &str);
    /// The message is built only when tracing is on.
    fn trace(&self, message: &dyn Fn() -> Vec<String>);
}
