//! Telling people and programs what happened.

use std::io::Write;

use crate::domain::replay::Verdict;
use crate::domain::report::Suite;
use crate::domain::system::AdapterError;

/// A format for the report of `exec`, `verify`, `test`, `faults` and `report`, chosen by name with `--format`.
pub trait Reporter: Send + Sync {
    /// The name that users choose it by.
    fn name(&self) -> &'static str;

    /// The ending, without its dot, of a `--report-file` that chooses this format by itself.
    fn extension(&self) -> Option<&'static str> {
        None
    }

    /// The whole report. It must show each of the verdict's failures.
    fn report(&self, verdict: &Verdict, style: Style) -> Result<String, AdapterError>;

    /// Writes the report of `test`, `faults` and `report`. By default those commands refuse this format.
    fn report_suite(
        &self,
        _suite: &Suite,
        _style: Style,
        _out: &mut dyn Write,
    ) -> Result<(), AdapterError> {
        let name = self.name();
        Err(AdapterError::new(format!(
            "the format {name} reports only a single session"
        )))
    }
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
    /// Shows a line until the next one replaces it, if there is a terminal. An empty one clears it.
    fn progress(&self, _message: &str) {}
    /// The message is built only when tracing is on.
    fn trace(&self, message: &dyn Fn() -> Vec<String>);
}
