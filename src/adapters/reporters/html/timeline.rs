//! A test's calls, each placed by the time at which it came.

use serde::Serialize;

use crate::domain::report::{CallReport, TestRecord};
use crate::domain::text::{Bytes, command_line};

/// This many calls are shown, and after them as many of those that went wrong.
const MOST_CALLS: usize = 300;
const LONGEST_ARGUMENT: usize = 300;

#[derive(Serialize)]
pub struct Timeline {
    rows: Vec<Row>,
    left_out: usize,
}

#[derive(Serialize)]
struct Row {
    number: usize,
    class: &'static str,
    command: String,
    outcome: String,
    exit: Option<i32>,
    time: Option<String>,
    /// How far into the test the call came, in percent.
    position: String,
}

impl Timeline {
    pub fn of(test: &TestRecord) -> Self {
        let calls = &test.report.calls;
        let numbered = (1..).zip(calls);
        let shown = numbered.filter(|(number, call)| *number <= MOST_CALLS || call.error.is_some());
        let rows = shown.map(|(number, call)| Row::of(number, call, test.seconds));
        let rows = Vec::from_iter(rows.take(2 * MOST_CALLS));
        Self {
            left_out: calls.len() - rows.len(),
            rows,
        }
    }
}

impl Row {
    fn of(number: usize, call: &CallReport, test_seconds: f64) -> Self {
        let shorten = |word: &String| Bytes::shortened(word.as_bytes(), LONGEST_ARGUMENT);
        let class = if call.error.is_some() {
            "bad"
        } else if call.outcome == "passthrough" {
            "wary"
        } else {
            "good"
        };
        let outcome = match (call.step, call.stub) {
            (Some(step), _) => format!("step {}", step + 1),
            (_, Some(stub)) => format!("stub {}", stub + 1),
            _ => call.outcome.clone(),
        };
        let share = call.seconds.unwrap_or(0.0) / test_seconds.max(f64::EPSILON);
        Self {
            number,
            class,
            command: command_line(&Vec::from_iter(call.argv.iter().map(shorten))),
            outcome,
            exit: call.exit,
            time: call.seconds.map(time),
            position: format!("{:.1}", share.min(1.0) * 100.0),
        }
    }
}

pub fn time(seconds: f64) -> String {
    if seconds < 1.0 {
        format!("{:.1} ms", seconds * 1e3)
    } else {
        format!("{seconds:.2} s")
    }
}
