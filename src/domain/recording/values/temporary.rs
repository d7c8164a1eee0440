//! Finds the entries under the temporary folders that were made for this run.

use std::ops::Range;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::generated_names::generated_length;
use super::places::{is_name_byte, mentions, run_end};
use crate::domain::recording::observed::call::{Age, RunFacts};
use crate::domain::recording::observed::default_names::default_name;
use crate::domain::recording::observed::value::{Kind, Varying};
use crate::domain::system::{Places, REPOSITORY, temporary_folders};
use crate::domain::text::{Bytes, stands_apart};

/// A path in a text that leads into a temporary folder.
pub struct TemporaryPath {
    pub start: usize,
    /// The names below that folder.
    pub names: Vec<Range<usize>>,
}

impl TemporaryPath {
    pub fn up_to(&self, name: &Range<usize>, text: &[u8]) -> PathBuf {
        Bytes::from(&text[self.start..name.end]).path().into()
    }
}

pub fn temporary_paths(text: &[u8], places: &Places) -> Vec<TemporaryPath> {
    let mut paths = Vec::new();
    for folder in temporary_folders(&places.tmpdir) {
        for mention in mentions(text, &folder) {
            if !is_in_inner_place(text, &mention, places) {
                paths.push(TemporaryPath {
                    start: mention.start,
                    names: names_after(text, mention.end),
                });
            }
        }
    }
    paths
}

/// The working folder, for one, may itself lie in a temporary folder.
fn is_in_inner_place(text: &[u8], folder: &Range<usize>, places: &Places) -> bool {
    let rest = &text[folder.start..];
    let mut spellings = places.folders().into_iter().flat_map(|(_, all)| all);
    spellings.any(|place| {
        let is_longer = place.trim_end_with(|last| last == '/').len() > folder.len();
        is_longer
            && rest.starts_with(place)
            && !rest
                .get(place.len())
                .is_some_and(|&next| is_name_byte(next))
    })
}

fn names_after(text: &[u8], mut end: usize) -> Vec<Range<usize>> {
    let mut names = Vec::new();
    loop {
        let start = run_end(text, end, |byte| b"/\\".contains(&byte));
        let written = &text[start..run_end(text, start, is_name_byte)];
        // A dot at the end is that of a sentence.
        let name = written.trim_end_with(|last| last == '.');
        if start == end || name.is_empty() {
            return names;
        }
        end = start + name.len();
        names.push(start..end);
    }
}

/// An entry directly in a temporary folder is found as a whole path, and a deeper one as a name.
pub fn made_up_entries(text: &[u8], run: &RunFacts) -> Vec<Varying> {
    let mut found = Vec::new();
    for path in temporary_paths(text, &run.places) {
        let mut entries = made_up_along(&path, text, run);
        // A folder that a library keeps for its runs, such as pytest-of-USER, differs too.
        if let Some(first) = entries.first()
            && first.kind == Kind::Name
        {
            let span = path.start..path.names[0].end;
            entries.push(Varying {
                span,
                kind: Kind::Temporary,
            });
        }
        found.extend(entries);
    }
    found.extend(made_up_in_named_folders(text, run));
    found
}

/// Most names in a named folder are chosen, so only those that `mktemp` and its like give count.
fn made_up_in_named_folders(text: &[u8], run: &RunFacts) -> Vec<Varying> {
    let named = run.places.named.iter();
    let folders = named
        .filter(|(name, _)| *name != REPOSITORY)
        .flat_map(|(_, spellings)| spellings);
    let mut found = Vec::new();
    for mention in folders.flat_map(|folder| mentions(text, folder)) {
        for Range { start, end } in names_after(text, mention.end) {
            if let Some(length) = default_name(&text[start..end]).map(<[u8]>::len) {
                found.push(Varying {
                    span: start..start + length,
                    kind: Kind::Name,
                });
            }
        }
    }
    found
}

fn made_up_along(path: &TemporaryPath, text: &[u8], run: &RunFacts) -> Vec<Varying> {
    let mut found = Vec::new();
    for (depth, span) in path.names.iter().enumerate() {
        let name = &text[span.clone()];
        let whole = path.up_to(span, text);
        let is_at_top = depth == 0;
        let was_there = is_at_top && run.temporary.old_names.contains(&name.into());
        let age = run.temporary.ages.get(&whole).copied();
        let is_old = was_there || age == Some(Age::Old);
        // A test may well make its folder first, and start its session after that.
        let is_of_the_test = run.is_for_runner && is_at_top;
        let length = if is_pytest_run(text, span) {
            Some(name.len())
        } else if !is_old || is_of_the_test || was_handed_in(&whole, run) {
            generated_length(name, age, is_at_top)
        } else {
            None
        };
        if let Some(length) = length {
            let end = span.start + length;
            found.push(if is_at_top {
                Varying {
                    span: path.start..end,
                    kind: Kind::Temporary,
                }
            } else {
                Varying {
                    span: span.start..end,
                    kind: Kind::Name,
                }
            });
        }
        if run.temporary.replayed.contains(&whole) {
            break;
        }
    }
    found
}

/// pytest counts its runs from 0, so nothing in the name shows that it varies.
pub fn is_pytest_run(text: &[u8], name: &Range<usize>) -> bool {
    let parent = last_name(&text[..name.start.saturating_sub(1)]);
    parent.starts_with(b"pytest-of-") && text[name.clone()].starts_with(b"pytest-")
}

/// A test runner makes a test's folder just before the run, and passes it on.
fn was_handed_in(path: &Path, run: &RunFacts) -> bool {
    let path = Bytes::from_os(path);
    let is_in = |text: &[u8]| mentions(text, &path).next().is_some();
    is_in(&run.command_line) || run.environment.values().any(|value| is_in(value))
}

/// Each place where one of these names stands by itself.
pub fn names_alone<'a>(
    text: &'a [u8],
    names: &'a Regex,
) -> impl Iterator<Item = Range<usize>> + 'a {
    let spans = names.find_iter(text).map(|found| found.range());
    spans.filter(|span| stands_apart(text, span, u8::is_ascii_alphanumeric))
}

pub fn last_name(path: &[u8]) -> &[u8] {
    &path[path.rfind_byteset("/\\").map_or(0, |at| at + 1)..]
}
