//! A run of tests as JSON. Field names are public: they may be added to, but never changed.

use serde::Serialize;

use crate::adapters::reporters::json::Report;
use crate::adapters::reporters::test_record::{Suite, TestName, TestRecord};
use crate::domain::system::AdapterError;

#[derive(Serialize)]
struct Run<'a> {
    passed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    seconds: f64,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [String],
    tests: Vec<Test<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    skipped: &'a [TestName],
}

#[derive(Serialize)]
struct Test<'a> {
    #[serde(flatten)]
    name: &'a TestName,
    #[serde(flatten)]
    report: &'a Report,
    seconds: f64,
    stdout: &'a str,
    stderr: &'a str,
}

impl<'a> Test<'a> {
    fn of(record: &'a TestRecord) -> Self {
        Self {
            name: &record.name,
            report: &record.report,
            seconds: record.seconds,
            stdout: &record.stdout,
            stderr: &record.stderr,
        }
    }
}

pub fn report(suite: &Suite) -> Result<String, AdapterError> {
    let run = Run {
        passed: suite.passed(),
        error: suite.error.as_deref(),
        seconds: suite.seconds,
        warnings: &suite.warnings,
        tests: suite.tests.iter().map(Test::of).collect(),
        skipped: &suite.skipped,
    };
    Ok(serde_json::to_string_pretty(&run).map_err(AdapterError::new)? + "\n")
}
