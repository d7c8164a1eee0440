//! Finds the secrets of a call that no step took, so that its diagnosis can leave them out.

use bstr::ByteSlice;

use super::call::{Call, Finding};
use super::flags::split_into_words;
use crate::domain::pattern::{MatchError, Scope, parse};
use crate::domain::scenario::{Content, Expectation, FileCheck};

/// A longer input is searched only this far, which is more than a diagnosis shows of it.
const MOST_SEARCHED: usize = 1 << 20;

/// Tries each pattern that has a `.secret` by itself. The scope notes whatever it stands for.
pub fn note_secrets(
    scope: &mut Scope,
    expectation: &Expectation,
    call: &Call,
) -> Result<(), MatchError> {
    let last = expectation.argv.len() - 1;
    for (position, pattern) in expectation.argv.iter().enumerate() {
        if !has_secret(pattern) {
            continue;
        }
        let is_alone = parse(pattern, scope.variables.meta).len() == 1;
        for (index, argument) in call.argv.iter().enumerate().skip(1) {
            // A pattern that fits anything is tried only where the step would have it.
            let follows_same = expectation.argv[position - 1] == call.argv[index - 1];
            let ends_alike = position == last && index == call.argv.len() - 1;
            if !is_alone || index == position || follows_same || ends_alike {
                scope.matches(pattern, argument)?;
            }
        }
    }
    for flag in expectation
        .flags
        .iter()
        .filter(|flag| flag.values.iter().any(|value| has_secret(value)))
    {
        for word in split_into_words(&expectation.flags, &call.argv) {
            for (pattern, value) in flag
                .values
                .iter()
                .zip(&word.values)
                .filter(|_| word.is_use_of(flag))
            {
                scope.matches(pattern, value)?;
            }
        }
    }
    if let Some(Content::Inline(pattern)) = &expectation.stdin
        && let Some(stdin) = &call.stdin
    {
        note_in_lines(scope, pattern, stdin)?;
    }
    for criterion in &expectation.files {
        let FileCheck::Content(pattern) = &criterion.check else {
            continue;
        };
        for finding in call.files.values() {
            if let Finding::Content(content) = finding {
                note_in_lines(scope, pattern, content)?;
            }
        }
    }
    Ok(())
}

fn has_secret(pattern: &[u8]) -> bool {
    pattern.contains_str(".secret")
}

fn note_in_lines(scope: &mut Scope, pattern: &[u8], text: &[u8]) -> Result<(), MatchError> {
    let searched = &text[..text.len().min(MOST_SEARCHED)];
    for wanted in pattern.lines().filter(|line| has_secret(line)) {
        for line in searched.lines() {
            scope.matches(wanted, line)?;
        }
    }
    Ok(())
}
