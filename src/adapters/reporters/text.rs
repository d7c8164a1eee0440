//! The verdict for a terminal or a log.

use anyhow::Result;

use super::Palette;
use super::mismatch::describe_call;
use crate::domain::replay::{StepResult, Verdict};
use crate::domain::scenario::Bounds;
use crate::domain::text::{Bytes, plural};
use crate::ports::Reporter;

const MOST_STEPS: usize = 50;
const MOST_CALLS: usize = 5;

pub struct TextReporter(pub Palette);

impl TextReporter {
    fn step(&self, verdict: &Verdict, index: usize, step: &StepResult) -> String {
        let expectation = &step.expectation;
        let mark = match step.passed() {
            true => self.0.good("✓"),
            false => format!("{} {}:{}", self.0.bad("✗"), verdict.file, step.line),
        };
        let label = Bytes::shortened(expectation.label().as_bytes(), 200);
        format!(
            "  Step {}: {label} — {} ({}) {mark}",
            index + 1,
            plural(step.count, "call"),
            expectation.calls
        )
    }
}

impl Reporter for TextReporter {
    fn report(&self, verdict: &Verdict) -> Result<String> {
        let (name, total) = (&verdict.scenario, verdict.steps.len());
        let consumed = format!("{}/{total} steps consumed", verdict.consumed_steps());
        let mut lines = vec![match verdict.error() {
            None => format!(
                "{} Scenario {name:?} completed: {consumed}",
                self.0.good("✓")
            ),
            Some(error) if total == 0 => {
                format!("{} Scenario {name:?} failed: {error}", self.0.bad("✗"))
            }
            Some(error) => format!(
                "{} Scenario {name:?} failed: {error} ({consumed})",
                self.0.bad("✗")
            ),
        }];

        // When every step is met by its one call, the list would add nothing to the first line.
        let is_plain = |step: &StepResult| {
            step.passed()
                && step.expectation.calls == Bounds::default()
                && step.expectation.group.is_none()
        };
        if !verdict.steps.iter().all(is_plain) {
            let listed = verdict
                .steps
                .iter()
                .enumerate()
                .filter(|(_, step)| total <= MOST_STEPS || !step.passed());
            lines.extend(
                listed
                    .clone()
                    .take(MOST_STEPS)
                    .map(|(index, step)| self.step(verdict, index, step)),
            );
            lines.extend(more(listed.count(), MOST_STEPS, "unsatisfied step"));
        }

        let failing = verdict.calls.iter().filter(|call| verdict.call_fails(call));
        for call in failing.clone().take(MOST_CALLS) {
            lines.push(format!(
                "\n{}",
                describe_call(
                    &verdict.scenario,
                    &verdict.file,
                    &call.record,
                    call.failure.as_deref(),
                    self.0
                )
            ));
        }
        lines.extend(more(failing.count(), MOST_CALLS, "call"));
        let forgiven = verdict
            .calls
            .iter()
            .filter(|call| call.is_unexpected() && verdict.allow_unexpected)
            .count();
        lines.extend((forgiven > 0).then(|| {
            format!(
                "  {} allowed by --allow-unexpected",
                plural(forgiven, "unexpected call")
            )
        }));
        Ok(lines.join("\n") + "\n")
    }
}

fn more(count: usize, shown: usize, noun: &str) -> Option<String> {
    (count > shown).then(|| {
        format!(
            "  … and {}; --format json lists all",
            plural(count - shown, &format!("more {noun}"))
        )
    })
}
