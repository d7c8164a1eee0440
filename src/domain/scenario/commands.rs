//! Which commands a session intercepts.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::allowlist::Allowlist;
use super::document::Scenario;
use super::meta::EVERY_PROGRAM;
use super::source::Span;
use crate::domain::text::{Bytes, command_of};

/// What `*` leaves alone: shells, interpreters, and the standard text and file utilities.
pub const STANDARD_PROGRAMS: &str = "\
    ash bash bats busybox cmd csh dash fish ksh mksh powershell pwsh rbash sh tcsh zsh \
    awk gawk lua mawk nawk node nodejs perl php python ruby tclsh \
    [ b2sum base32 base64 basename bc bunzip2 bzcat bzip2 cat chgrp chmod chown cksum clear cmp column comm cp \
    csplit cut date dd diff dirname du echo egrep env envsubst expand expr false fgrep file find findstr flock fmt \
    fold getconf getopt grep groups gunzip gzip head hexdump hostname iconv id install join jq kill less link ln \
    locale ls md5sum mkdir mkfifo mktemp more mv nice nl nohup nproc numfmt od paste patch pr printenv printf ps pwd \
    readlink realpath rev rm rmdir sed seq setsid sha1sum sha224sum sha256sum sha384sum sha512sum shasum shuf sleep \
    sort split stat stdbuf stty sum sync tac tail tar tee test time timeout touch tput tr true truncate tsort tty \
    uname unexpand uniq unlink unxz unzip wc where which whoami xargs xxd xz xzcat yes zcat zip";

const VERSIONED_INTERPRETERS: [&str; 6] = ["lua", "perl", "php", "python", "ruby", "tclsh"];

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
    #[error("only \"*\" alone is a wildcard")]
    Wildcard,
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
    if entry != EVERY_PROGRAM && entry.contains('*') {
        return Err(CommandNameError::Wildcard);
    }
    check_name(entry.as_bytes())
}

/// The programs that `*` stands for. `started` is the command that `exec` or `record` runs.
pub fn every_program(
    mut on_path: Vec<String>,
    started: Option<&str>,
    allowlist: &Allowlist,
) -> Vec<String> {
    let standard: BTreeSet<_> = STANDARD_PROGRAMS.split(' ').collect();
    on_path.retain(|name| {
        let unversioned = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
        let is_standard =
            standard.contains(name.as_str()) || VERSIONED_INTERPRETERS.contains(&unversioned);
        let is_started = Some(name.as_str()) == started;
        !is_standard && !is_started && allowlist.allows(name) && check_name(name.as_bytes()).is_ok()
    });
    on_path
}

/// The commands that a scenario names, each with the place of its first mention.
pub fn named_in(scenario: &Scenario) -> Vec<(String, Option<Span>)> {
    let Scenario {
        meta,
        steps,
        origin,
    } = scenario;
    let mut mentions = Vec::new();
    for step in steps {
        mentions.push((step.expectation.command(), step.origin.span));
    }
    let mut rule_spans = origin.items("passthrough");
    for rule in &meta.passthrough {
        mentions.push((command_of(rule), rule_spans.next()));
    }
    for name in meta.intercept.iter().filter(|name| *name != EVERY_PROGRAM) {
        mentions.push((name.as_bytes(), origin.field("intercept")));
    }
    let mut seen = BTreeSet::new();
    mentions.retain(|(name, _)| !name.is_empty() && seen.insert(*name));
    mentions
        .into_iter()
        .map(|(name, span)| (name.to_str_lossy().into_owned(), span))
        .collect()
}
