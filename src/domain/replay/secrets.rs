//! Finds the secrets of a call that no step took, so that its diagnosis can leave them out.

use bstr::ByteSlice;

use super::call::{Call, FileFacts};
use super::flags::split_into_words;
use crate::domain::pattern::{MatchError, Part, Scope, parse};
use crate::domain::scenario::{Content, Expectation, FileCheck, Flag};
use crate::domain::text::Bytes;

/// A longer input is searched only this far, which is more than a diagnosis shows of it.
const MOST_SEARCHED: usize = 1 << 20;
const LONGEST_WORD: usize = 40;

/// Tries each pattern that has a `.secret` by itself. The scope notes whatever it stands for.
pub fn note_secrets(
    scope: &mut Scope,
    expectation: &Expectation,
    call: &Call,
) -> Result<(), MatchError> {
    note_in_arguments(scope, &expectation.argv, &call.argv)?;
    note_in_flags(scope, &expectation.flags, &call.argv)?;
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
            if let FileFacts::Content(content) = finding {
                note_in_lines(scope, pattern, content)?;
            }
        }
    }
    Ok(())
}

fn note_in_arguments(
    scope: &mut Scope,
    patterns: &[Bytes],
    argv: &[Bytes],
) -> Result<(), MatchError> {
    for (position, pattern) in patterns.iter().enumerate() {
        if !has_secret(pattern) {
            continue;
        }
        let parts = parse(pattern, scope.variables.meta);
        for (index, argument) in argv.iter().enumerate().skip(1) {
            // A secret by itself fits any argument, and hiding an ordinary one would hide the mistake.
            let is_likely = match parts[..] {
                [Part::Secret(id)] => {
                    scope.is_secret(id, argument)? == Some(true)
                        || is_in_place(patterns, position, argv, index)
                }
                _ => true,
            };
            if is_likely {
                scope.matches(pattern, argument)?;
            }
        }
    }
    Ok(())
}

fn note_in_flags(scope: &mut Scope, flags: &[Flag], argv: &[Bytes]) -> Result<(), MatchError> {
    for flag in flags {
        if !flag.values.iter().any(|value| has_secret(value)) {
            continue;
        }
        let words = split_into_words(flags, argv);
        for word in words.iter().filter(|word| word.is_use_of(flag)) {
            for (pattern, value) in flag.values.iter().zip(&word.values) {
                scope.matches(pattern, value)?;
            }
        }
    }
    Ok(())
}

/// Whether an argument follows the word that a pattern follows, or a near miss of that word.
fn is_in_place(patterns: &[Bytes], position: usize, argv: &[Bytes], index: usize) -> bool {
    if position == 1 {
        return index == 1 && patterns.len() == argv.len();
    }
    let wanted = patterns[position - 1].to_str_lossy();
    let before = argv[index - 1].to_str_lossy();
    let is_word = |text: &str| (4..=LONGEST_WORD).contains(&text.len());
    wanted == before
        || (is_word(&wanted)
            && is_word(&before)
            && strsim::damerau_levenshtein(&wanted, &before) == 1)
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
