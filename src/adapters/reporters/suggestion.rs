//! The step that a person can paste in, if an unexpected call turns out to be right.

use bstr::ByteSlice;

use crate::adapters::yaml::step_to_paste;
use crate::domain::pattern::{self, has_braces};
use crate::domain::replay::{CallRecord, Mismatch, Reason};
use crate::domain::scenario::{Content, Expectation, FileCheck, FileCriterion};
use crate::domain::text::Bytes;

const MOST_ARGUMENTS: usize = 40;
/// A longer text gives way to `.any`.
const LONGEST_TEXT: usize = 2000;

/// The step also states whatever set the call apart from the step that was expected.
pub fn suggested_step(record: &CallRecord, mismatch: &Mismatch) -> String {
    let pattern = |(index, argument): (usize, &Bytes)| match mismatch.as_recorded.get(index) {
        Some(pattern) if pattern.len() <= LONGEST_TEXT && !has_braces(argument) => pattern.clone(),
        _ => as_pattern(argument),
    };
    let mut expectation = Expectation {
        argv: record
            .argv
            .iter()
            .take(MOST_ARGUMENTS)
            .enumerate()
            .map(pattern)
            .collect(),
        stdin: record.stdin.as_ref().map(as_pattern).map(Content::Inline),
        ..Expectation::default()
    };
    if record.argv.len() > MOST_ARGUMENTS {
        expectation.argv.push(pattern::REST.into());
    }
    match mismatch.expected.as_ref().map(|near| &near.reason) {
        Some(Reason::Cwd(_)) => expectation.cwd = Some(as_pattern(&record.cwd)),
        Some(Reason::Env { name, difference }) => {
            add_variable(&mut expectation, name, &difference.received)
        }
        Some(Reason::Watched { name, received, .. }) => {
            add_variable(&mut expectation, name, received)
        }
        Some(Reason::FileContent { path, excerpts }) => {
            let check = if excerpts.has_all_received {
                FileCheck::Content(as_pattern(&excerpts.received))
            } else {
                FileCheck::Nonempty
            };
            expectation
                .files
                .push(FileCriterion::new(as_pattern(path), check));
        }
        _ => {}
    }
    step_to_paste(expectation)
}

fn add_variable(expectation: &mut Expectation, name: &str, value: &Option<Bytes>) {
    match value {
        Some(value) => {
            expectation.env.insert(name.into(), as_pattern(value));
        }
        None => {
            expectation.unset_env.insert(name.into());
        }
    }
}

/// Braces are escaped only where they look like a pattern, so that a tool's `{{.Id}}` stays
/// readable.
fn as_pattern(text: &Bytes) -> Bytes {
    if text.len() > LONGEST_TEXT {
        pattern::ANY.into()
    } else if text.contains_str("{{ .") {
        Bytes(pattern::escaped(text))
    } else {
        text.clone()
    }
}
