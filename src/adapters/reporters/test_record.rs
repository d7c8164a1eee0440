//! Makes the record of a test from its verdict, and the texts that all reports of a suite share.

use std::fmt;
use std::time::Duration;

use bstr::ByteSlice;

use super::palette::Palette;
use super::text::diagnosis;
use crate::domain::replay::Verdict;
use crate::domain::report::{KeptOutput, Painted, Report, Suite, TestName, TestOutput, TestRecord};
use crate::domain::text::plural;

impl TestRecord {
    /// `began` is the time since the Unix epoch.
    pub(crate) fn new(name: TestName, verdict: &Verdict, began: Duration, took: Duration) -> Self {
        let mut report = Report::of(verdict);
        for (call, result) in report.calls.iter_mut().zip(&verdict.calls) {
            let at = result.record.at.map(Duration::from_micros);
            call.seconds = at.map(|at| seconds(at.saturating_sub(began)));
        }
        let mut output = TestOutput::default();
        if let Some(printed) = &verdict.printed {
            output.stdout = printed.stdout.to_str_lossy().into();
            output.stderr = printed.stderr.to_str_lossy().into();
        }
        let mut record = Self {
            name,
            report,
            seconds: seconds(took),
            output: KeptOutput::InMemory(output),
            diagnosis: Painted::default(),
            fault: None,
            coverage: verdict.coverage.clone(),
        };
        if !record.passed() {
            let text = diagnosis(verdict, Palette::COLOURED).join("\n");
            record.diagnosis = Painted(text.trim_start_matches('\n').into());
        }
        record
    }

    /// The record of a test that has no verdict of its own.
    pub(crate) fn of_error(name: TestName, error: impl fmt::Display, took: Duration) -> Self {
        let verdict = Verdict::of_error(&name.file, error);
        Self::new(name, &verdict, Duration::ZERO, took)
    }

    /// The record of a session whose start and end are known only by its calls.
    pub(crate) fn of_session(verdict: &Verdict) -> Self {
        let times = || verdict.calls.iter().filter_map(|call| call.record.at);
        let first = Duration::from_micros(times().min().unwrap_or(0));
        let last = Duration::from_micros(times().max().unwrap_or(0));
        let name = TestName::of_file(verdict.file.clone());
        Self::new(name, verdict, first, last - first)
    }

    /// Why it failed, in full: its steps, and how each unexpected call differs from the nearest.
    pub fn details(&self) -> String {
        self.diagnosis.shown(Palette::PLAIN)
    }
}

pub fn seconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e6
}

impl Suite {
    /// For instance `3 tests run: 2 passed, 1 failed`.
    pub(crate) fn totals(&self, palette: Palette) -> String {
        let failed = self.failures().count();
        let passed = self.tests.len() - failed;
        let mut counts = vec![palette.good(format!("{passed} passed"))];
        if failed > 0 {
            counts.push(palette.bad(format!("{failed} failed")));
        }
        if !self.skipped.is_empty() {
            counts.push(palette.wary(format!("{} not run", self.skipped.len())));
        }
        format!(
            "{} run: {}",
            plural(self.tests.len(), "test"),
            counts.join(", ")
        )
    }
}
