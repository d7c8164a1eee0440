//! The mistakes behind a failure, in sentences. People count steps and calls from 1.

use super::lines::with_site;
use super::mismatch::describe_call;
use super::palette::Palette;
use crate::domain::replay::{Alignment, Mistake, MistakeKind, StepResult, Verdict};
use crate::domain::text::{Bytes, command_line, plural};

const LONGEST_LABEL: usize = 200;

pub fn short_label(label: &str) -> String {
    Bytes::shortened(label.as_bytes(), LONGEST_LABEL).to_string()
}

/// The step's number, and its id if it has one.
pub fn step_number(index: usize, step: &StepResult) -> String {
    match step.id() {
        Some(id) => format!("{} ({})", index + 1, Bytes::from(id)),
        None => (index + 1).to_string(),
    }
}

fn step_named(verdict: &Verdict, index: usize) -> String {
    let step = &verdict.steps[index];
    let number = step_number(index, step);
    let label = short_label(&step.label());
    let place = step.location.shown(&verdict.file);
    format!("step {number} `{label}` at {place}")
}

fn call_named(verdict: &Verdict, index: usize) -> String {
    let line = short_label(&command_line(&verdict.calls[index].record.argv));
    match verdict.sites.get(&index) {
        Some(site) => format!("call {} `{line}` from {}", index + 1, site.at),
        None => format!("call {} `{line}`", index + 1),
    }
}

pub fn kind_word(mistake: &Mistake) -> &'static str {
    match mistake.kind {
        MistakeKind::Skipped { .. } => "skipped",
        MistakeKind::Changed { .. } => "changed",
        MistakeKind::Added => "added",
        MistakeKind::Moved { .. } => "moved",
        MistakeKind::Forbidden { .. } => "forbidden",
    }
}

pub fn sentence(verdict: &Verdict, mistake: &Mistake) -> String {
    let call = call_named(verdict, mistake.call);
    let step = |index| step_named(verdict, index);
    let text = match mistake.kind {
        MistakeKind::Skipped { ref steps, .. } => {
            format!("Skipped: {} before {call}", lacking(verdict, steps))
        }
        MistakeKind::Changed { step: due } => {
            format!("Changed: {call} came in place of {}", step(due))
        }
        MistakeKind::Added => format!("Added: no step was waiting for {call}"),
        MistakeKind::Moved { step: own, made_by } if made_by == mistake.call => {
            format!("Out of order: {call} came too early for {}", step(own))
        }
        MistakeKind::Moved { step: own, made_by } => format!(
            "Out of order: {} was due before {call}, but came as call {}",
            step(own),
            made_by + 1
        ),
        MistakeKind::Forbidden { step: forbidding } => {
            format!("Forbidden: {call} is ruled out by {}", step(forbidding))
        }
    };
    if mistake.repeats == 0 {
        return text;
    }
    let repeats = plural(mistake.repeats, "more time");
    format!("{text} (the call was made {repeats})")
}

fn lacking(verdict: &Verdict, steps: &[usize]) -> String {
    let Some((&first, others)) = steps.split_first() else {
        return String::new();
    };
    let mut text = step_named(verdict, first);
    if !others.is_empty() {
        text += &format!(" and {}", plural(others.len(), "more step"));
    }
    let needs_several = |step: &usize| verdict.steps[*step].expectation.calls.min > 1;
    if steps.iter().any(needs_several) {
        text + " had too few calls"
    } else {
        text + " had no call"
    }
}

/// The journal's diagnosis, unless it is about a step at which an earlier mistake held the session.
pub fn details(verdict: &Verdict, mistake: &Mistake, palette: Palette) -> Option<String> {
    if !mistake.is_diagnosed {
        return None;
    }
    let record = &verdict.calls[mistake.call].record;
    let Verdict { scenario, file, .. } = verdict;
    let text = describe_call(scenario, file, record, None, palette);
    Some(with_site(text, verdict.sites.get(&mistake.call), palette))
}

/// What is known of the calls that are no mistake, if there is anything to say.
pub fn the_rest(verdict: &Verdict, alignment: &Alignment) -> Option<String> {
    let first = alignment.mistakes.first()?;
    if alignment.unexamined > 0 {
        let calls = plural(alignment.unexamined, "later unexpected call");
        return Some(format!(
            "The search for mistakes stopped there, with {calls} to go."
        ));
    }
    let has_failed_call = verdict.calls.iter().any(|call| call.failure.is_some());
    let opening = if has_failed_call {
        "Apart from the failed calls, the rest matched"
    } else {
        "The rest matched"
    };
    if alignment.displaced == 0 {
        let went_on = first.call + first.repeats + 1 < verdict.calls.len();
        return went_on.then(|| format!("{opening}: no other call was unexpected."));
    }
    let calls = plural(alignment.displaced, "other unexpected call");
    let compared = if alignment.has_unknowns {
        "only arguments were compared, and not those that are masked or need a missing capture"
    } else {
        "only arguments were compared"
    };
    Some(format!(
        "{opening}: {calls} would fit the steps that follow ({compared})."
    ))
}
