//! A run of tests as JSON. Field names are public: they may be added to, but never changed.

use std::io::Write;

use serde::{Serialize, Serializer};

use crate::domain::report::{Report, Suite, TestName, TestOutput, TestRecord};
use crate::domain::system::AdapterError;

#[derive(Serialize)]
struct Run<'a> {
    passed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    seconds: f64,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [String],
    #[serde(serialize_with = "one_at_a_time")]
    tests: &'a [TestRecord],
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
    #[serde(flatten)]
    output: TestOutput,
}

impl<'a> Test<'a> {
    fn of(record: &'a TestRecord) -> Self {
        Self {
            name: &record.name,
            report: &record.report,
            seconds: record.seconds,
            output: record.output(),
        }
    }
}

fn one_at_a_time<S: Serializer>(tests: &[TestRecord], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(tests.iter().map(Test::of))
}

pub fn report(suite: &Suite, out: &mut dyn Write) -> Result<(), AdapterError> {
    let run = Run {
        passed: suite.passed(),
        error: suite.error.as_deref(),
        seconds: suite.seconds,
        warnings: &suite.warnings,
        tests: &suite.tests,
        skipped: &suite.skipped,
    };
    serde_json::to_writer_pretty(&mut *out, &run).map_err(AdapterError::new)?;
    Ok(writeln!(out)?)
}
