//! Pairs the entries of a folder with their patterns, one to one.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use crate::domain::pattern::{MatchError, Scope};
use crate::domain::text::Bytes;

/// Patterns that overlap can be paired in very many ways, so the search must end somewhere.
const MOST_RETRIES: usize = 10_000;

/// The text names an extra or a missing entry, as the rest of a sentence about the folder.
pub fn names_complaint(
    scope: &mut Scope,
    patterns: &[Bytes],
    names: &[Bytes],
) -> Result<Option<String>, MatchError> {
    let mut free: BTreeSet<&Bytes> = names.iter().collect();
    let mut open = Vec::new();
    for pattern in patterns {
        if pattern.contains_str("{{") {
            open.push(pattern);
        } else if !free.remove(pattern) {
            return Ok(Some(lacks(pattern)));
        }
    }
    let bound = scope.bound.clone();
    let complaint = pairing_complaint(scope, &open, free)?;
    if complaint.is_some() {
        scope.bound = bound;
    }
    Ok(complaint)
}

/// A pattern may take a name that a later one needs, so a dead end undoes the latest pair.
fn pairing_complaint(
    scope: &mut Scope,
    patterns: &[&Bytes],
    mut free: BTreeSet<&Bytes>,
) -> Result<Option<String>, MatchError> {
    let is_count_right = patterns.len() == free.len();
    let mut pairs = Vec::new();
    let mut undone = None;
    let mut first_complaint = None;
    let mut retries = 0;
    while let Some(pattern) = patterns.get(pairs.len()) {
        let bound = scope.bound.clone();
        let mut fitting = None;
        for &name in &free {
            if Some(name) > undone && scope.matches(pattern, name)? {
                fitting = Some(name);
                break;
            }
        }
        if let Some(name) = fitting {
            free.remove(name);
            pairs.push((name, bound));
            undone = None;
            continue;
        }
        first_complaint.get_or_insert_with(|| lacks(pattern));
        retries += 1;
        match pairs.pop() {
            Some((name, bound)) if is_count_right && retries <= MOST_RETRIES => {
                scope.bound = bound;
                free.insert(name);
                undone = Some(name);
            }
            _ => return Ok(first_complaint),
        }
    }
    Ok(free
        .first()
        .map(|name| format!("has the extra entry {name}")))
}

fn lacks(pattern: &Bytes) -> String {
    format!("lacks the entry {pattern}")
}
