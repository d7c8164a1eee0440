//! What every reporter must do.

use std::time::Duration;

use crate::domain::replay::{
    CallRecord, CallResult, ChildResult, Mismatch, Outcome, StepResult, Verdict,
};
use crate::domain::scenario::{Expectation, Location};
use crate::domain::system::Stop;
use crate::domain::text::{Bytes, GoDuration};
use crate::ports::{Reporter, Style};

/// Runs the contract suite that every reporter must pass: each way to fail shows, with its cause.
///
/// `failure_mark` is a text that the format has in a failing report, and not in a passing one.
///
/// # Panics
/// With the rule that the reporter broke.
pub fn check_reporter(reporter: &dyn Reporter, failure_mark: &str) {
    let report = |verdict: &Verdict| {
        reporter
            .report(verdict, Style::default())
            .expect("a report can be made")
    };
    let passing_report = report(&passing());
    assert!(
        !passing_report.contains(failure_mark),
        "a pass has no mark of failure: {passing_report}"
    );
    for (verdict, cause) in failing() {
        let text = report(&verdict);
        assert!(text.contains(failure_mark), "a failure is marked: {text}");
        assert!(
            text.contains(cause),
            "a failure names its cause, {cause:?}: {text}"
        );
        assert!(
            !text.contains('\x1b'),
            "a call's control characters are escaped: {text:?}"
        );
    }
}

fn passing() -> Verdict {
    let expectation = Expectation {
        argv: vec!["ship".into(), "it".into()],
        ..Expectation::default()
    };
    Verdict {
        steps: vec![StepResult::new(Location::default(), expectation, 1)],
        ..Verdict::new("s.yaml")
    }
}

fn with_call(outcome: Outcome, failure: Option<&str>) -> Verdict {
    let argv = vec!["wipe".into(), Bytes(b"\x1b]]>\xff".into())];
    let call = CallResult {
        record: CallRecord {
            argv,
            cwd: "/".into(),
            stdin: None,
            outcome,
            at: None,
            stack: None,
            output: None,
        },
        exit: None,
        failure: failure.map(String::from),
    };
    Verdict {
        calls: vec![call],
        ..passing()
    }
}

/// A verdict for each way to fail, with a text that names its cause.
fn failing() -> [(Verdict, &'static str); 6] {
    let mut unsatisfied = passing();
    unsatisfied.steps[0].count = 0;
    let mismatch = Mismatch {
        ban: None,
        as_recorded: Vec::new(),
        expected: None,
        others: Vec::new(),
    };
    let mut wrong_exit = passing();
    wrong_exit.child = Some(ChildResult {
        exit: 77,
        expected: 0,
    });
    let mut timed_out = passing();
    timed_out.stopped = Some(Stop::TimedOut(GoDuration(Duration::from_secs(9))));
    [
        (unsatisfied, "ship it"),
        (
            with_call(Outcome::Unexpected(mismatch.into()), None),
            "wipe",
        ),
        (
            with_call(Outcome::Passthrough, Some("no such tool")),
            "no such tool",
        ),
        (wrong_exit, "77"),
        (timed_out, "timed out"),
        (
            Verdict::of_error("s.yaml", "state is gone"),
            "state is gone",
        ),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adapters::reporters::formats::JsonReporter;
    use crate::adapters::reporters::formats::JunitReporter;
    use crate::adapters::reporters::formats::TextReporter;

    #[test]
    fn every_format_shows_the_id_and_the_file_of_a_step() {
        let mut verdict = passing();
        let step = &mut verdict.steps[0];
        step.count = 0;
        step.expectation.id = Some("launch".into());
        step.location.included = Some("common.yaml".into());
        let reporters: [&dyn Reporter; 3] = [&TextReporter, &JsonReporter, &JunitReporter];
        for reporter in reporters {
            let text = reporter.report(&verdict, Style::default()).unwrap();
            assert!(text.contains("launch"), "{text}");
            assert!(text.contains("common.yaml"), "{text}");
        }
    }

    #[test]
    fn json_names_the_stub_that_took_a_call() {
        let stubbed = Outcome::Stubbed {
            stub: 2,
            exit: Some(0),
            awaits_input: false,
        };
        let text = JsonReporter.report(&with_call(stubbed, None), Style::default());
        let report: serde_json::Value = serde_json::from_str(&text.unwrap()).unwrap();
        assert_eq!(report["calls"][0]["outcome"], "matched");
        assert_eq!(report["calls"][0]["stub"], 2);
    }

    #[test]
    fn text() {
        check_reporter(&TextReporter, "✗");
    }

    #[test]
    fn json() {
        check_reporter(&JsonReporter, "\"error\"");
    }

    #[test]
    fn html() {
        check_reporter(
            &crate::adapters::reporters::formats::HtmlReporter,
            "class=\"test failed\"",
        );
    }

    #[test]
    fn junit() {
        check_reporter(&JunitReporter, "<failure");
    }
}
