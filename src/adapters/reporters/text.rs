//! The verdict for a terminal or a log.

use super::mismatch::describe_call;
use super::palette::Palette;
use crate::domain::replay::{StepResult, Verdict};
use crate::domain::scenario::Bounds;
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, plural};
use crate::ports::{Reporter, Style};

const MOST_STEPS: usize = 50;
const MOST_CALLS: usize = 5;
const LONGEST_LABEL: usize = 200;

pub struct TextReporter;

impl Reporter for TextReporter {
    fn name(&self) -> &'static str {
        "text"
    }

    fn report(&self, verdict: &Verdict, style: Style) -> Result<String, AdapterError> {
        Ok(text_report(
            verdict,
            Palette {
                colour: style.colour,
            },
        ))
    }
}

pub fn text_report(verdict: &Verdict, palette: Palette) -> String {
    let mut lines = vec![headline(verdict, palette)];
    lines.extend(step_lines(verdict, palette));
    lines.extend(call_lines(verdict, palette));
    lines.extend(
        verdict
            .warnings
            .iter()
            .map(|warning| format!("warning: {}", Bytes::from(warning.as_str()))),
    );
    lines.join("\n") + "\n"
}

fn headline(verdict: &Verdict, palette: Palette) -> String {
    let name = &verdict.scenario;
    let total = verdict.steps.len();
    let consumed = format!("{}/{total} steps consumed", verdict.consumed_steps());
    let Some(error) = verdict.error() else {
        return format!(
            "{} Scenario {name:?} completed: {consumed}",
            palette.good("✓")
        );
    };
    let failed = format!("{} Scenario {name:?} failed: {error}", palette.bad("✗"));
    if total == 0 {
        failed
    } else {
        format!("{failed} ({consumed})")
    }
}

fn step_lines(verdict: &Verdict, palette: Palette) -> Vec<String> {
    // When every step is met by its one call, the list would add nothing to the first line.
    if verdict.steps.iter().all(is_plain) {
        return Vec::new();
    }
    let lists_all = verdict.steps.len() <= MOST_STEPS;
    let mut listed: Vec<_> = verdict.steps.iter().enumerate().collect();
    listed.retain(|(_, step)| lists_all || !step.passed());
    let mut lines = Vec::new();
    for (index, step) in listed.iter().take(MOST_STEPS) {
        let mark = if step.passed() {
            palette.good("✓")
        } else {
            format!(
                "{} {}",
                palette.bad("✗"),
                step.location.shown(&verdict.file)
            )
        };
        let label = Bytes::shortened(step.label().as_bytes(), LONGEST_LABEL);
        let calls = plural(step.count, "call");
        let bounds = step.expectation.calls;
        lines.push(format!(
            "  Step {}: {label} — {calls} ({bounds}) {mark}",
            index + 1
        ));
    }
    lines.extend(more(listed.len(), MOST_STEPS, "unsatisfied step"));
    lines
}

fn is_plain(step: &StepResult) -> bool {
    step.passed() && step.expectation.calls == Bounds::default() && step.expectation.group.is_none()
}

fn call_lines(verdict: &Verdict, palette: Palette) -> Vec<String> {
    let failing: Vec<_> = verdict
        .calls
        .iter()
        .filter(|call| verdict.call_fails(call))
        .collect();
    let mut lines = Vec::new();
    for call in failing.iter().take(MOST_CALLS) {
        let details = describe_call(
            &verdict.scenario,
            &verdict.file,
            &call.record,
            call.failure(),
            palette,
        );
        lines.push(format!("\n{details}"));
    }
    lines.extend(more(failing.len(), MOST_CALLS, "call"));
    let unexpected = verdict
        .calls
        .iter()
        .filter(|call| call.is_unexpected())
        .count();
    if verdict.allow_unexpected && unexpected > 0 {
        lines.push(format!(
            "  {} allowed by --allow-unexpected",
            plural(unexpected, "unexpected call")
        ));
    }
    lines
}

fn more(count: usize, shown: usize, noun: &str) -> Option<String> {
    if count <= shown {
        return None;
    }
    let rest = plural(count - shown, &format!("more {noun}"));
    Some(format!("  … and {rest}; --format json lists all"))
}
