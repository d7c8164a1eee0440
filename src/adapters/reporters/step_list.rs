//! The list of steps in the text report, folded where it is long.

use std::collections::HashSet;

use super::mistakes::{short_label, step_number};
use super::palette::Palette;
use crate::domain::replay::{Alignment, StepResult, Verdict};
use crate::domain::scenario::Bounds;
use crate::domain::text::plural;

/// A pass has room for a longer list than a failure, whose cause must stay in view.
const MOST_LINES_OF_A_PASS: usize = 50;
const MOST_LINES: usize = 12;
const SHORTEST_FOLD: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Passed,
    /// A mistake or the end of the calls is at this very step.
    AtFault,
    NotReached,
}

pub fn step_lines(verdict: &Verdict, alignment: &Alignment, palette: Palette) -> Vec<String> {
    // When every step is met by its one call, the list would add nothing to the first line.
    if verdict.steps.iter().all(is_plain) {
        return Vec::new();
    }
    let passed = verdict.passed();
    let most_lines = if passed {
        MOST_LINES_OF_A_PASS
    } else {
        MOST_LINES
    };
    if verdict.steps.len() <= most_lines {
        let indexes = 0..verdict.steps.len();
        Vec::from_iter(indexes.map(|index| step_line(verdict, index, palette)))
    } else if passed {
        Vec::new()
    } else {
        folded(verdict, &standings(verdict, alignment), palette)
    }
}

fn is_plain(step: &StepResult) -> bool {
    step.passed() && step.expectation.calls == Bounds::default() && step.expectation.group.is_none()
}

fn standings(verdict: &Verdict, alignment: &Alignment) -> Vec<(usize, Standing)> {
    let at_fault: HashSet<usize> = alignment.steps_at_fault().collect();
    let mut standings = Vec::new();
    for (index, step) in verdict.steps.iter().enumerate() {
        let standing = if step.passed() {
            Standing::Passed
        } else if at_fault.contains(&index) || step.forbidden_calls > 0 {
            Standing::AtFault
        } else {
            Standing::NotReached
        };
        standings.push((index, standing));
    }
    // An optional step passes without a call, and would only cut such a run in two.
    for index in 1..standings.len() {
        let step = &verdict.steps[index];
        let is_unused = step.passed() && step.count == 0;
        if is_unused && standings[index - 1].1 == Standing::NotReached {
            standings[index].1 = Standing::NotReached;
        }
    }
    standings
}

fn folded(verdict: &Verdict, standings: &[(usize, Standing)], palette: Palette) -> Vec<String> {
    let mut lines = Vec::new();
    for run in standings.chunk_by(|(_, a), (_, b)| a == b) {
        let (mut first, standing) = run[0];
        let end = first + run.len();
        if lines.len() + SHORTEST_FOLD > MOST_LINES {
            let failing = verdict.steps[first..].iter().filter(|step| !step.passed());
            let rest = plural(verdict.steps.len() - first, "more step");
            lines.push(format!(
                "  … and {rest}, {} unsatisfied; --format json lists all",
                failing.count()
            ));
            break;
        }
        if standing == Standing::AtFault {
            lines.push(step_line(verdict, first, palette));
            first += 1;
        }
        if end - first < SHORTEST_FOLD {
            lines.extend((first..end).map(|index| step_line(verdict, index, palette)));
            continue;
        }
        let summary = match standing {
            Standing::Passed => format!("passed {}", palette.good("✓")),
            Standing::AtFault => format!("failed too {}", palette.bad("✗")),
            Standing::NotReached => "not reached".into(),
        };
        lines.push(format!("  Steps {}–{end}: {summary}", first + 1));
    }
    lines
}

fn step_line(verdict: &Verdict, index: usize, palette: Palette) -> String {
    let step = &verdict.steps[index];
    let mark = if step.passed() {
        palette.good("✓")
    } else {
        let place = step.location.shown(&verdict.file);
        format!("{} {place}", palette.bad("✗"))
    };
    let calls = if step.forbidden_calls > 0 {
        plural(step.forbidden_calls, "forbidden call")
    } else {
        plural(step.count, "call")
    };
    let number = step_number(index, step);
    let label = short_label(&step.label());
    let bounds = step.expectation.calls;
    format!("  Step {number}: {label} — {calls} ({bounds}) {mark}")
}
