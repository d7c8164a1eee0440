//! The names of commands, and which of them a scenario mentions.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::document::Scenario;
use super::selection::{Selection, Selector};
use super::source::Span;
use crate::domain::text::{Bytes, command_of};

/// Whether a program of this name is the command-line tool rather than an intercept.
pub fn is_own_name(name: &str) -> bool {
    name.starts_with("cli-replay") || name.starts_with("cli_replay")
}

#[derive(Debug, thiserror::Error)]
pub enum CommandNameError {
    #[error("{0:?} is not a command name")]
    NotAName(Bytes),
    #[error(
        "{0:?} has a path separator; give the bare command name, since only a look-up on PATH is intercepted"
    )]
    Path(Bytes),
    #[error("{0:?} cannot be a file name")]
    NotAFileName(Bytes),
    #[error("the command name {0:?} cannot be a pattern")]
    Pattern(Bytes),
    #[error("{0:?} is this tool's own name, which cannot be intercepted")]
    OwnName(Bytes),
    #[error("{0:?} is not on PATH; name the program alone, as in {1:?}")]
    WithArguments(String, String),
    #[error("only \"*\" alone is a wildcard")]
    Wildcard,
    #[error("there is no set of commands called {0:?}; the only one is \"@remote\"")]
    UnknownSet(String),
}

pub fn check_name(name: &[u8]) -> Result<(), CommandNameError> {
    if name.is_empty() || name == b"." || name == b".." {
        return Err(CommandNameError::NotAName(name.into()));
    }
    if name.find_byteset("/\\").is_some() {
        return Err(CommandNameError::Path(name.into()));
    }
    if !name.is_utf8() || name.contains(&0) || name.len() > 250 {
        return Err(CommandNameError::NotAFileName(name.into()));
    }
    if name.contains_str("{{") {
        return Err(CommandNameError::Pattern(name.into()));
    }
    if is_own_name(&name.to_str_lossy()) {
        return Err(CommandNameError::OwnName(name.into()));
    }
    Ok(())
}

/// Checks an entry of `meta.intercept` or `--command`.
pub fn check_entry(entry: &str) -> Result<(), CommandNameError> {
    match Selector::parse(entry) {
        Selector::EveryProgram | Selector::Remote => Ok(()),
        Selector::Name(name) | Selector::Except(name) if name.contains('*') => {
            Err(CommandNameError::Wildcard)
        }
        Selector::Name(name) if name.starts_with('@') => {
            Err(CommandNameError::UnknownSet(name.into()))
        }
        Selector::Name(name) | Selector::Except(name) => check_name(name.as_bytes()),
    }
}

/// The commands that a scenario names, each with the place of its first mention.
pub fn named_in(scenario: &Scenario) -> Vec<(String, Option<Span>)> {
    let Scenario {
        meta,
        steps,
        stubs,
        origin,
        ..
    } = scenario;
    let mut mentions = Vec::new();
    for step in steps.iter().chain(stubs) {
        mentions.push((step.expectation.command(), step.origin.span));
    }
    let mut rule_spans = origin.items("passthrough").chain(origin.items("never"));
    for rule in meta.passthrough.iter().chain(&meta.never) {
        mentions.push((command_of(rule), rule_spans.next()));
    }
    for name in Selection(&meta.intercept).names() {
        mentions.push((name.as_bytes(), origin.field("intercept")));
    }
    let mut seen = BTreeSet::new();
    mentions.retain(|(name, _)| !name.is_empty() && seen.insert(*name));
    mentions
        .into_iter()
        .map(|(name, span)| (name.to_str_lossy().into_owned(), span))
        .collect()
}
