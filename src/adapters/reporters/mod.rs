//! Verdicts and diagnostics, for people and for programs.

mod json;
mod junit;
mod mismatch;
mod preview;
mod recording;
mod text;
mod validation;

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

pub use json::JsonReporter;
pub use junit::JunitReporter;
pub use mismatch::describe_call;
pub use preview::preview;
pub use recording::recording_summary;
pub use text::TextReporter;
pub use validation::{CheckedFile, validation_json, validation_text};

#[derive(Clone, Copy)]
pub struct Palette {
    pub colour: bool,
}

impl Palette {
    pub const PLAIN: Self = Self { colour: false };

    fn paint(self, style: Style, text: impl Display) -> String {
        if self.colour {
            format!("{style}{text}{style:#}")
        } else {
            text.to_string()
        }
    }

    pub fn good(self, text: impl Display) -> String {
        self.paint(AnsiColor::Green.on_default(), text)
    }

    pub fn bad(self, text: impl Display) -> String {
        self.paint(AnsiColor::Red.on_default(), text)
    }

    fn strong(self, text: impl Display) -> String {
        self.paint(Style::new().bold(), text)
    }
}

#[cfg(test)]
mod contract {
    use super::*;
    use crate::domain::replay::{
        CallRecord, CallResult, ChildResult, Mismatch, Outcome, StepResult, Verdict,
    };
    use crate::domain::scenario::Expectation;
    use crate::domain::text::Bytes;
    use crate::ports::Reporter;

    fn passing() -> Verdict {
        let expectation = Expectation {
            argv: vec!["ship".into(), "it".into()],
            ..Expectation::default()
        };
        Verdict {
            fault: None,
            steps: vec![StepResult {
                line: 1,
                expectation,
                count: 1,
            }],
            ..Verdict::of_fault("s.yaml", "")
        }
    }

    /// Every way to fail must show in every format, as `failure_mark`, with its cause.
    fn shows_each_kind_of_failure(reporter: &dyn Reporter, failure_mark: &str) {
        assert!(!reporter.report(&passing()).unwrap().contains(failure_mark));
        let call = |outcome, failure| {
            let argv = vec!["wipe".into(), Bytes(b"\x1b]]>\xff".into())];
            vec![CallResult {
                record: CallRecord {
                    argv,
                    cwd: "/".into(),
                    stdin: None,
                    outcome,
                },
                exit: None,
                failure,
            }]
        };
        let unexpected = Outcome::Unexpected(
            Mismatch {
                expected: None,
                others: Vec::new(),
            }
            .into(),
        );
        let mut unmet = passing();
        unmet.steps[0].count = 0;
        for (verdict, cause) in [
            (unmet, "ship it"),
            (
                Verdict {
                    calls: call(unexpected, None),
                    ..passing()
                },
                "wipe",
            ),
            (
                Verdict {
                    calls: call(Outcome::Passthrough, Some("no such tool".into())),
                    ..passing()
                },
                "no such tool",
            ),
            (
                Verdict {
                    child: Some(ChildResult {
                        exit: 7,
                        expected: 0,
                    }),
                    ..passing()
                },
                "code 7",
            ),
            (
                Verdict::of_fault("s.yaml", "state is gone"),
                "state is gone",
            ),
        ] {
            let report = reporter.report(&verdict).unwrap();
            assert!(
                report.contains(failure_mark) && report.contains(cause) && !report.contains('\x1b'),
                "{report}"
            );
        }
    }

    #[test]
    fn text() {
        shows_each_kind_of_failure(&TextReporter(Palette::PLAIN), "✗");
    }

    #[test]
    fn json() {
        shows_each_kind_of_failure(&JsonReporter, "\"error\"");
    }

    #[test]
    fn junit() {
        shows_each_kind_of_failure(&JunitReporter, "<failure");
    }
}
