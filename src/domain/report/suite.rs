//! The outcomes of a run of tests.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::output::{KeptOutput, TestOutput};
use super::session::Report;
use crate::domain::faults::Fault;
use crate::domain::lines::Coverage;
use crate::domain::text::Bytes;

/// Text with ANSI colours, which a reporter keeps, drops or turns into markup.
#[derive(Default, Serialize, Deserialize)]
pub struct Painted(pub String);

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

/// One run of one test.
#[derive(Serialize, Deserialize)]
pub struct TestRecord {
    pub(crate) name: TestName,
    pub(crate) report: Report,
    pub(crate) seconds: f64,
    pub(crate) output: KeptOutput,
    /// The steps, the mistakes and their diffs. It is empty for a pass.
    pub(crate) diagnosis: Painted,
    /// In a run of `faults`, the call that was failed and what came of it.
    pub(crate) fault: Option<Fault>,
    /// The suite takes it over.
    pub(crate) coverage: Coverage,
}

impl TestRecord {
    /// Its file, with its branch or the call that was failed.
    pub fn name(&self) -> String {
        self.name.to_string()
    }

    /// Whether it passed.
    pub fn passed(&self) -> bool {
        self.report.passed
    }

    /// Why it failed, in short.
    pub fn error(&self) -> Option<&str> {
        self.report.error.as_deref()
    }

    pub(crate) fn output(&self) -> TestOutput {
        match &self.output {
            KeptOutput::InMemory(output) => output.clone(),
            KeptOutput::SetAside(read) => read(),
        }
    }

    /// How long it took.
    pub fn seconds(&self) -> f64 {
        self.seconds
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum SuiteKind {
    #[default]
    Tests,
    Faults,
}

/// A run of `test` or `faults`, or the runs that `report` has merged.
#[derive(Default)]
pub struct Suite {
    pub(crate) kind: SuiteKind,
    pub(crate) tests: Vec<TestRecord>,
    /// These were never started.
    pub(crate) skipped: Vec<TestName>,
    pub(crate) seconds: f64,
    pub(crate) error: Option<String>,
    pub(crate) warnings: Vec<String>,
    pub(crate) coverage: Coverage,
}

impl Suite {
    /// Whether every test ran and passed.
    pub fn passed(&self) -> bool {
        self.error.is_none() && self.skipped.is_empty() && self.failures().next().is_none()
    }

    /// The tests that ran.
    pub fn tests(&self) -> &[TestRecord] {
        &self.tests
    }

    /// The tests that ran and failed.
    pub fn failures(&self) -> impl Iterator<Item = &TestRecord> {
        self.tests.iter().filter(|test| !test.passed())
    }

    /// The names of the tests that were never started.
    pub fn skipped(&self) -> Vec<String> {
        self.skipped.iter().map(ToString::to_string).collect()
    }

    /// Why the run as a whole failed, whatever its tests did.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }
}
