//! Which commands a session intercepts.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;

use super::document::Scenario;
use super::meta::EVERY_PROGRAM;
use super::source::Line;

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

pub fn check_name(name: &[u8]) -> Result<()> {
    let shown = name.as_bstr();
    ensure!(
        !name.is_empty() && name != b"." && name != b"..",
        "{shown:?} is not a command name"
    );
    ensure!(
        name.find_byteset("/\\").is_none(),
        "{shown:?} has a path separator; give the bare command name, since only a look-up on PATH is intercepted"
    );
    ensure!(
        name.is_utf8() && !name.contains(&0) && name.len() <= 250,
        "{shown:?} cannot be a file name"
    );
    ensure!(
        !name.contains_str("{{"),
        "the command name {shown:?} cannot be a pattern"
    );
    ensure!(
        !is_own_name(&name.to_str_lossy()),
        "{shown:?} is this tool's own name, which cannot be intercepted"
    );
    Ok(())
}

/// The programs that `*` stands for. `started` is the command that `exec` or `record` runs.
pub fn every_program(on_path: Vec<String>, started: Option<&str>) -> impl Iterator<Item = String> {
    let standard: BTreeSet<_> = STANDARD_PROGRAMS.split(' ').collect();
    on_path.into_iter().filter(move |name| {
        let unversioned =
            name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        let left_alone =
            standard.contains(&**name) || VERSIONED_INTERPRETERS.contains(&unversioned);
        !left_alone && Some(&**name) != started && check_name(name.as_bytes()).is_ok()
    })
}

/// The commands that both lists allow, where there is any list.
pub struct Allowlist(Option<BTreeSet<String>>);

impl Allowlist {
    pub fn new(scenario: &Scenario, flag: Option<&[String]>) -> Self {
        let lists = [scenario.meta.allowed_commands.as_deref(), flag]
            .into_iter()
            .flatten();
        Self(
            lists
                .map(|list| list.iter().cloned().collect::<BTreeSet<_>>())
                .reduce(|a, b| &a & &b),
        )
    }

    pub fn commands(&self) -> Option<Vec<&str>> {
        self.0
            .as_ref()
            .map(|allowed| allowed.iter().map(String::as_str).collect())
    }

    pub fn allows(&self, command: &str) -> bool {
        self.0
            .as_ref()
            .is_none_or(|allowed| allowed.contains(command))
    }

    pub fn check(&self, command: &str) -> Result<()> {
        match self.commands() {
            _ if self.allows(command) => Ok(()),
            Some(allowed) if !allowed.is_empty() => {
                bail!(
                    "the command {command:?} is not in the allowlist ({})",
                    allowed.join(", ")
                )
            }
            _ => bail!("the command {command:?} is not in the allowlist, which allows nothing"),
        }
    }
}

/// The commands that a scenario names, each with the line of its first mention.
pub fn named_in(scenario: &Scenario) -> Vec<(String, Line)> {
    let meta = &scenario.meta;
    let of_steps = scenario
        .steps
        .iter()
        .map(|step| (step.expectation.command(), step.expectation.line));
    let passed = meta
        .passthrough
        .iter()
        .filter_map(|rule| Some((&**rule.argv.first()?, rule.line)));
    let listed = meta
        .intercept
        .iter()
        .filter(|name| *name != EVERY_PROGRAM)
        .map(|name| (name.as_bytes(), meta.line));
    let mut seen = BTreeSet::new();
    let first_mentions = of_steps
        .chain(passed)
        .chain(listed)
        .filter(|(name, _)| !name.is_empty() && seen.insert(*name));
    first_mentions
        .map(|(name, line)| (name.to_str_lossy().into_owned(), line))
        .collect()
}
