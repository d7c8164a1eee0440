//! The verdict as JUnit XML.

use anyhow::Result;
use junit_report::{Duration, Report, TestCase, TestCaseBuilder, TestSuite};

use super::Palette;
use super::mismatch::describe_call;
use crate::domain::replay::Verdict;
use crate::domain::text::{Bytes, command_line, plural};
use crate::ports::Reporter;

pub struct JunitReporter;

/// XML 1.0 cannot hold control characters in any form.
fn printable(text: &str) -> String {
    text.split('\n')
        .map(|line| Bytes::from(line).to_string())
        .collect::<Vec<_>>()
        .join("\n")
}

fn failure(name: &str, kind: &str, message: &str, details: &str) -> TestCase {
    // The details go into a CDATA section as they are, so its terminator is split across two.
    let details = printable(details).replace("]]>", "]]]]><![CDATA[>");
    TestCaseBuilder::failure(&printable(name), Duration::ZERO, kind, &printable(message))
        .set_trace(&details)
        .build()
}

impl Reporter for JunitReporter {
    fn report(&self, verdict: &Verdict) -> Result<String> {
        let mut cases = Vec::new();
        for (index, step) in verdict.steps.iter().enumerate() {
            let expectation = &step.expectation;
            let name = format!(
                "{}step[{index}]: {}",
                expectation.group_prefix(),
                command_line(&expectation.argv)
            );
            let message = format!(
                "{}, but the minimum is {}",
                plural(step.count, "call"),
                expectation.calls.min
            );
            cases.push(match step.count {
                _ if !step.passed() => failure(
                    &name,
                    "VerificationFailure",
                    &message,
                    &format!("{}:{}: {message}", verdict.file, step.line),
                ),
                0 => TestCase::skipped(&name),
                _ => TestCase::success(&name, Duration::ZERO),
            });
        }
        for (index, call) in verdict
            .calls
            .iter()
            .enumerate()
            .filter(|(_, call)| verdict.call_fails(call))
        {
            let (kind, what) = if call.is_unexpected() {
                ("UnexpectedCall", "unexpected")
            } else {
                ("FailedCall", "failed")
            };
            let details = describe_call(
                &verdict.scenario,
                &verdict.file,
                &call.record,
                call.failure.as_deref(),
                Palette::PLAIN,
            );
            let argv = command_line(&call.record.argv);
            cases.push(failure(
                &format!("{what} call[{index}]: {argv}"),
                kind,
                &format!("{what} call: {argv}"),
                &details,
            ));
        }
        cases.extend(
            verdict
                .child_failure()
                .map(|message| failure("child process", "ChildFailure", &message, &message)),
        );
        cases.extend(
            verdict
                .fault
                .iter()
                .map(|fault| failure("session", "SessionFailure", fault, fault)),
        );

        let mut suite = TestSuite::new(&printable(&verdict.scenario));
        for mut case in cases {
            case.set_classname(&printable(&verdict.file));
            suite.add_testcase(case);
        }
        let (mut report, mut xml) = (Report::new(), Vec::new());
        report.add_testsuite(suite);
        report.write_xml(&mut xml)?;
        Ok(String::from_utf8(xml)? + "\n")
    }
}
