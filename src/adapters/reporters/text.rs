//! The verdict for a terminal or a log.

use super::lines::{site_lines, with_site};
use super::mismatch::describe_call;
use super::mistakes::{details, sentence, short_label, the_rest};
use super::palette::Palette;
use super::reason::describe_result;
use super::step_list::step_lines;
use crate::domain::replay::{Alignment, CallResult, Mistake, MistakeKind, Verdict};
use crate::domain::text::{Bytes, command_line, plural};

const MOST_MISTAKES: usize = 10;
const MOST_CALLS: usize = 5;

pub fn text_report(verdict: &Verdict, palette: Palette) -> String {
    let mut lines = vec![headline(verdict, palette)];
    lines.extend(diagnosis(verdict, palette));
    for warning in &verdict.warnings {
        lines.push(format!("warning: {}", Bytes::from(warning.as_str())));
    }
    lines.join("\n") + "\n"
}

/// How the steps fared, and each mistake in full.
pub fn diagnosis(verdict: &Verdict, palette: Palette) -> Vec<String> {
    let alignment = verdict.alignment();
    let mut lines = step_lines(verdict, &alignment, palette);
    lines.extend(mistake_lines(verdict, &alignment, palette));
    let mistakes = alignment.mistakes.iter();
    let diagnoses = mistakes.filter_map(|mistake| details(verdict, mistake, palette));
    lines.extend(diagnoses.take(MOST_CALLS).map(|text| format!("\n{text}")));
    lines.extend(call_lines(verdict, palette));
    for site in verdict.refusals.iter().flat_map(|it| &it.site) {
        lines.push(format!(
            "\nRefused at {}",
            site_lines(site, palette).join("\n")
        ));
    }
    for result in &verdict.wrong_results {
        lines.push(format!(
            "\n{}",
            describe_result(result, &verdict.file, palette)
        ));
    }
    lines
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

fn mistake_lines(verdict: &Verdict, alignment: &Alignment, palette: Palette) -> Vec<String> {
    let mistakes = &alignment.mistakes;
    match mistakes.as_slice() {
        [] => return Vec::new(),
        [only] if diagnosis_says_it_all(verdict, only) => return Vec::new(),
        _ => {}
    }
    let mut lines = vec![String::new()];
    for mistake in mistakes.iter().take(MOST_MISTAKES) {
        lines.push(palette.strong(sentence(verdict, mistake)));
    }
    lines.extend(more(mistakes.len(), MOST_MISTAKES, "mistake"));
    lines.extend(the_rest(verdict, alignment));
    lines
}

fn diagnosis_says_it_all(verdict: &Verdict, mistake: &Mistake) -> bool {
    let is_last_call = mistake.call + 1 == verdict.calls.len();
    let is_about_the_call = matches!(
        mistake.kind,
        MistakeKind::Added | MistakeKind::Changed { .. }
    );
    is_last_call && is_about_the_call
}

fn call_lines(verdict: &Verdict, palette: Palette) -> Vec<String> {
    let failing: Vec<_> = verdict
        .calls
        .iter()
        .enumerate()
        .filter(|(_, call)| call.failure.is_some())
        .collect();
    let mut lines = Vec::new();
    for (index, call) in failing.iter().take(MOST_CALLS) {
        let details = describe_call(
            &verdict.scenario,
            &verdict.file,
            &call.record,
            call.failure(),
            palette,
        );
        lines.push(format!(
            "\n{}",
            with_site(details, verdict.sites.get(index), palette)
        ));
    }
    lines.extend(more(failing.len(), MOST_CALLS, "failed call"));
    let is_excused = |call: &&CallResult| call.is_unexpected() && !verdict.call_fails(call);
    let excused = Vec::from_iter(verdict.calls.iter().filter(is_excused));
    if !excused.is_empty() {
        let count = plural(excused.len(), "unexpected call");
        lines.push(format!("  {count} allowed by --allow-unexpected"));
    }
    for call in excused.iter().take(MOST_CALLS) {
        lines.push(format!(
            "    {}",
            short_label(&command_line(&call.record.argv))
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
