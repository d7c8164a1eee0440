//! The verdict as JUnit XML.

use anyhow::Result;
use junit_report::{Duration, Report, TestCase, TestCaseBuilder, TestSuite};

use super::mismatch::describe_call;
use super::palette::Palette;
use crate::domain::replay::{CallResult, StepResult, Verdict};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, command_line, plural};
use crate::ports::{Reporter, Style};

pub struct JunitReporter;

/// XML 1.0 cannot hold control characters in any form.
fn printable(text: &str) -> String {
    text.split('\n')
        .map(|line| Bytes::from(line).to_string())
        .collect::<Vec<_>>()
        .join("\n")
}

/// Such text goes into a CDATA section as it is, so the section's terminator is split across two.
fn cdata(text: &str) -> String {
    printable(text).replace("]]>", "]]]]><![CDATA[>")
}

fn failure(name: &str, kind: &str, message: &str, details: &str) -> TestCase {
    TestCaseBuilder::failure(&printable(name), Duration::ZERO, kind, &printable(message))
        .set_trace(&cdata(details))
        .build()
}

fn step_case(verdict: &Verdict, index: usize, step: &StepResult) -> TestCase {
    let expectation = &step.expectation;
    let name = format!(
        "{}step[{index}]: {}",
        expectation.group_prefix(),
        command_line(&expectation.argv)
    );
    if !step.passed() {
        let message = format!(
            "{}, but the minimum is {}",
            plural(step.count, "call"),
            expectation.calls.min
        );
        let details = format!("{}: {message}", step.location.shown(&verdict.file));
        failure(&name, "VerificationFailure", &message, &details)
    } else if step.count == 0 {
        TestCase::skipped(&name)
    } else {
        TestCase::success(&name, Duration::ZERO)
    }
}

fn call_case(verdict: &Verdict, index: usize, call: &CallResult) -> TestCase {
    let (kind, word) = if call.is_unexpected() {
        ("UnexpectedCall", "unexpected")
    } else {
        ("FailedCall", "failed")
    };
    let argv = command_line(&call.record.argv);
    let name = format!("{word} call[{index}]: {argv}");
    let details = describe_call(
        &verdict.scenario,
        &verdict.file,
        &call.record,
        call.failure(),
        Palette::PLAIN,
    );
    failure(&name, kind, &format!("{word} call: {argv}"), &details)
}

fn cases(verdict: &Verdict) -> Vec<TestCase> {
    let mut cases = Vec::new();
    for (index, step) in verdict.steps.iter().enumerate() {
        cases.push(step_case(verdict, index, step));
    }
    for (index, call) in verdict.calls.iter().enumerate() {
        if verdict.call_fails(call) {
            cases.push(call_case(verdict, index, call));
        }
    }
    if let Some(message) = verdict.child_failure() {
        cases.push(failure("child process", "ChildFailure", &message, &message));
    }
    if let Some(fault) = &verdict.fault {
        cases.push(failure("session", "SessionFailure", fault, fault));
    }
    cases
}

impl Reporter for JunitReporter {
    fn name(&self) -> &'static str {
        "junit"
    }

    fn extension(&self) -> Option<&'static str> {
        Some("xml")
    }

    fn report(&self, verdict: &Verdict, _: Style) -> Result<String, AdapterError> {
        let mut suite = TestSuite::new(&printable(&verdict.scenario));
        for mut case in cases(verdict) {
            case.set_classname(&printable(&verdict.file));
            suite.add_testcase(case);
        }
        if !verdict.warnings.is_empty() {
            suite.set_system_err(&cdata(&verdict.warnings.join("\n")));
        }
        let mut report = Report::new();
        report.add_testsuite(suite);
        let mut xml = Vec::new();
        report.write_xml(&mut xml).map_err(AdapterError::new)?;
        Ok(String::from_utf8_lossy(&xml).into_owned() + "\n")
    }
}
