//! A run of tests as JUnit XML, with one case for each.

use junit_report::{Duration, TestCase, TestSuite};

use crate::adapters::reporters::junit::failure;
use crate::adapters::reporters::palette::Palette;
use crate::adapters::reporters::printed::last_lines;
use crate::adapters::reporters::xml::{cdata, document, printable};
use crate::domain::report::{Suite, TestRecord};
use crate::domain::system::AdapterError;

const MOST_LINES: usize = 500;

pub fn report(suite: &Suite) -> Result<String, AdapterError> {
    let mut cases = TestSuite::new("cli-replay");
    cases.add_testcases(suite.tests.iter().map(case));
    for name in &suite.skipped {
        let mut case = TestCase::skipped(&name.to_string());
        case.set_classname(&printable(&name.file));
        cases.add_testcase(case);
    }
    if let Some(error) = &suite.error {
        let mut case = failure("the whole run", "RunFailure", error, error);
        case.set_classname("cli-replay");
        cases.add_testcase(case);
    }
    if !suite.warnings.is_empty() {
        cases.set_system_err(&cdata(&suite.warnings.join("\n")));
    }
    document(cases, Some(suite.seconds))
}

fn case(test: &TestRecord) -> TestCase {
    let name = test.name.to_string();
    let mut case = TestCase::success(&name, Duration::ZERO);
    if !test.passed() {
        let error = test.report.error.as_deref().unwrap_or_default();
        let details = format!("{error}\n{}", test.diagnosis.shown(Palette::PLAIN));
        let message = error.lines().next().unwrap_or_default();
        case = failure(&name, "TestFailure", message, &details);
    }
    case.time = Duration::saturating_seconds_f64(test.seconds);
    case.set_classname(&printable(&test.name.file));
    let output = test.output();
    if !output.stdout.is_empty() {
        case.set_system_out(&cdata(&last_lines(&output.stdout, MOST_LINES).join("\n")));
    }
    let mut stderr = last_lines(&output.stderr, MOST_LINES);
    let warnings = test.report.warnings.iter();
    stderr.extend(warnings.map(|warning| format!("cli-replay: warning: {warning}")));
    if !stderr.is_empty() {
        case.set_system_err(&cdata(&stderr.join("\n")));
    }
    case
}
