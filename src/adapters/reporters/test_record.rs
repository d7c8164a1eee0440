//! What is known of a run of tests, as plain data that can be stored. Its reports need nothing else.

use std::fmt;
use std::time::Duration;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::json::Report;
use super::painted::Painted;
use super::palette::Palette;
use super::text::diagnosis;
use crate::domain::replay::Verdict;
use crate::domain::text::{Bytes, plural};

const MOST_CUT_MESSAGES: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
pub struct TestName {
    pub file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// Which run of the test this is, from 1, if it is repeated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<u32>,
}

impl TestName {
    pub fn of_file(file: String) -> Self {
        Self {
            file,
            branch: None,
            repeat: None,
        }
    }
}

impl fmt::Display for TestName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", Bytes::from(self.file.as_str()))?;
        if let Some(branch) = &self.branch {
            write!(out, " :: {}", Bytes::from(branch.as_str()))?;
        }
        if let Some(repeat) = self.repeat {
            write!(out, " (run {repeat})")?;
        }
        Ok(())
    }
}

/// One run of one test, with its secrets masked.
#[derive(Serialize, Deserialize)]
pub struct TestRecord {
    pub name: TestName,
    pub report: Report,
    pub seconds: f64,
    pub stdout: String,
    pub stderr: String,
    /// The steps, the mistakes and their diffs. It is empty for a pass.
    pub diagnosis: Painted,
}

impl TestRecord {
    /// `began` is the time since the Unix epoch.
    pub fn new(name: TestName, verdict: &Verdict, began: Duration, took: Duration) -> Self {
        let mut report = Report::of(verdict);
        for (call, result) in report.calls.iter_mut().zip(&verdict.calls) {
            let at = result.record.at.map(Duration::from_micros);
            call.seconds = at.map(|at| seconds(at.saturating_sub(began)));
        }
        let mut record = Self {
            name,
            report,
            seconds: seconds(took),
            stdout: String::new(),
            stderr: String::new(),
            diagnosis: Painted::default(),
        };
        if let Some(printed) = &verdict.printed {
            record.stdout = printed.stdout.to_str_lossy().into();
            record.stderr = printed.stderr.to_str_lossy().into();
        }
        if !record.passed() {
            let text = diagnosis(verdict, Palette::COLOURED).join("\n");
            record.diagnosis = Painted(text.trim_start_matches('\n').into());
        }
        record
    }

    /// The record of a test that has no verdict of its own.
    pub fn of_fault(name: TestName, fault: impl fmt::Display, took: Duration) -> Self {
        let verdict = Verdict::of_fault(&name.file, fault);
        Self::new(name, &verdict, Duration::ZERO, took)
    }

    /// The record of a session whose start and end are known only by its calls.
    pub fn of_session(verdict: &Verdict) -> Self {
        let times = || verdict.calls.iter().filter_map(|call| call.record.at);
        let first = Duration::from_micros(times().min().unwrap_or(0));
        let last = Duration::from_micros(times().max().unwrap_or(0));
        let name = TestName::of_file(verdict.file.clone());
        Self::new(name, verdict, first, last - first)
    }

    pub fn passed(&self) -> bool {
        self.report.passed
    }

    /// The streams that are not empty, by name. What an unexpected call printed about itself is cut
    /// to one line, since it repeats the diagnosis and would crowd out the script's own words.
    pub fn streams(&self) -> impl Iterator<Item = (&'static str, String)> {
        let mut stderr = self.stderr.clone();
        let unexpected = self
            .report
            .calls
            .iter()
            .filter(|call| call.outcome == "unexpected");
        for call in unexpected.take(MOST_CUT_MESSAGES) {
            if let Some(message) = &call.error {
                let line = format!("[cli-replay: unexpected call: {}]", call.argv.join(" "));
                stderr = stderr.replacen(message, &line, 1);
            }
        }
        let streams = [("stdout", self.stdout.clone()), ("stderr", stderr)];
        streams.into_iter().filter(|(_, text)| !text.is_empty())
    }
}

fn seconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e6
}

#[derive(Default)]
pub struct Suite {
    pub tests: Vec<TestRecord>,
    /// These were never started.
    pub skipped: Vec<TestName>,
    pub seconds: f64,
    /// Why the run as a whole failed, whatever its tests did.
    pub error: Option<String>,
    pub warnings: Vec<String>,
}

impl Suite {
    pub fn passed(&self) -> bool {
        self.error.is_none() && self.skipped.is_empty() && self.failures().next().is_none()
    }

    pub fn failures(&self) -> impl Iterator<Item = &TestRecord> {
        self.tests.iter().filter(|test| !test.passed())
    }

    /// For instance `3 tests run: 2 passed, 1 failed`.
    pub fn totals(&self, palette: Palette) -> String {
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
