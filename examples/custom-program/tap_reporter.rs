//! Reports in the Test Anything Protocol.

use std::io::Write;

use cli_replay::AdapterError;
use cli_replay::report::{Failure, Reporter, Style, Suite, Verdict};

pub struct TapReporter;

impl Reporter for TapReporter {
    fn name(&self) -> &'static str {
        "tap"
    }

    fn extension(&self) -> Option<&'static str> {
        Some("tap")
    }

    fn report(&self, verdict: &Verdict, _: Style) -> Result<String, AdapterError> {
        let mut points = Vec::new();
        for step in verdict.steps().iter().filter(|step| step.passed()) {
            points.push(("ok", step.label()));
        }
        for failure in verdict.failures() {
            points.push(("not ok", describe(verdict, failure)));
        }
        Ok(document(points))
    }

    fn report_suite(
        &self,
        suite: &Suite,
        _: Style,
        out: &mut dyn Write,
    ) -> Result<(), AdapterError> {
        let mut points = Vec::new();
        for test in suite.tests() {
            points.push(match test.error() {
                None => ("ok", test.name()),
                Some(error) => ("not ok", format!("{}: {error}", test.name())),
            });
        }
        for name in suite.skipped() {
            points.push(("not ok", format!("{name}: not run")));
        }
        points.extend(suite.error().map(|error| ("not ok", error.into())));
        Ok(out.write_all(document(points).as_bytes())?)
    }
}

fn document(points: Vec<(&str, String)>) -> String {
    let mut report = format!("1..{}\n", points.len());
    for (result, text) in points {
        // A `#` would start a directive, such as SKIP.
        let text = text.escape_debug().to_string().replace('#', "\\#");
        report += &format!("{result} - {text}\n");
    }
    report
}

fn describe(verdict: &Verdict, failure: Failure) -> String {
    match failure {
        Failure::UnsatisfiedStep(step) => {
            format!("too few calls: {}", verdict.steps()[step].label())
        }
        Failure::UnexpectedCall(call) => {
            format!("unexpected: {}", verdict.calls()[call].argv().join(" "))
        }
        Failure::FailedCall(call) => verdict.calls()[call].failure().unwrap_or_default().into(),
        // Later releases may add kinds of failure, and the summary covers them all.
        _ => verdict.error().unwrap_or_default(),
    }
}

#[test]
fn it_keeps_the_contract() {
    cli_replay::report::check_reporter(&TapReporter, "not ok");
}
