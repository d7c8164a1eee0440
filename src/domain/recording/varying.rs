//! Finds the parts of a text that would differ in another run: folders, fresh temporary paths,
//! timestamps.

use std::ops::Range;

use bstr::ByteSlice;

use super::call::RunFacts;
use super::timestamps::{self, Timestamp};
use crate::domain::system::{TMPDIR, WORKDIR};

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// The folder that this variable names.
    Place(String),
    Temporary,
    Timestamp {
        precise: bool,
    },
    /// A match of this `--vary` regex.
    Asked(String),
}

pub struct Varying {
    pub span: Range<usize>,
    pub kind: Kind,
}

const STANDARD_TEMPORARY_FOLDERS: [&[u8]; 2] = [b"/tmp", b"/var/tmp"];

/// The values may overlap. Of two with the same span the first is the better reading.
pub fn find(text: &[u8], run: &RunFacts) -> Vec<Varying> {
    let mut found = temporary_paths(text, run);
    found.extend(places(text, run));
    for Timestamp { span, precise } in timestamps::find(text, run) {
        let kind = Kind::Timestamp { precise };
        found.push(Varying { span, kind });
    }
    found.retain(|varying| !is_in_script(text, varying, &run.sources));
    found
}

fn temporary_paths(text: &[u8], run: &RunFacts) -> Vec<Varying> {
    let mut found = Vec::new();
    let own_folders = run.places.tmpdir.iter().map(|folder| &**folder);
    for folder in own_folders.chain(STANDARD_TEMPORARY_FOLDERS) {
        for mention in mentions(text, folder) {
            if let Some(end) = fresh_name_end(text, mention.end, run) {
                found.push(Varying {
                    span: mention.start..end,
                    kind: Kind::Temporary,
                });
            }
        }
    }
    found
}

fn places(text: &[u8], run: &RunFacts) -> Vec<Varying> {
    let mut found = Vec::new();
    for (name, spellings) in run.places.folders() {
        for folder in spellings {
            // Where nothing says otherwise, /tmp is a constant of the script.
            let is_standard = name == TMPDIR && STANDARD_TEMPORARY_FOLDERS.contains(&&**folder);
            if is_standard && !run.sources.contains_str("TMPDIR") {
                continue;
            }
            // When the run began in the home folder, its dot files are still the user's own.
            let skips_dot_files = name == WORKDIR && run.places.home.contains(folder);
            for span in mentions(text, folder) {
                if !(skips_dot_files && text[span.end..].starts_with(b"/.")) {
                    let kind = Kind::Place(name.into());
                    found.push(Varying { span, kind });
                }
            }
        }
    }
    found
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-".contains(&byte) || byte >= 0x80
}

/// The end of the run of bytes from `start` that all pass the test.
fn run_end(text: &[u8], start: usize, test: impl Fn(u8) -> bool) -> usize {
    start + text[start..].iter().take_while(|&&byte| test(byte)).count()
}

/// Where a folder is named: not as the tail of another path, nor as the start of a longer name.
fn mentions<'a>(text: &'a [u8], folder: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    let is_root = folder.len() <= 1 || folder.ends_with(b"\\");
    text.find_iter(folder)
        .map(|start| start..start + folder.len())
        .filter(move |span| {
            !is_root && path_may_follow(&text[..span.start]) && name_ends_before(&text[span.end..])
        })
}

fn path_may_follow(before: &[u8]) -> bool {
    match before {
        [] => true,
        // A path follows `file://`, an escape such as `\n`, or a short option such as `-I`.
        [.., b'/', b'/'] | [.., b'\\', b'n' | b't'] | [b'-', _] | [.., b' ', b'-', _] => true,
        [.., last] => !is_name_byte(*last) && *last != b'/',
    }
}

fn name_ends_before(after: &[u8]) -> bool {
    // A dot that nothing continues is the end of a sentence.
    match after {
        [] | [b'.'] => true,
        [b'.', next, ..] | [next, ..] => !is_name_byte(*next),
    }
}

/// The end of the generated part of a name in a temporary folder, if the name is new.
fn fresh_name_end(text: &[u8], folder_end: usize, run: &RunFacts) -> Option<usize> {
    let start = run_end(text, folder_end, |byte| b"/\\".contains(&byte));
    if start == folder_end {
        return None;
    }
    let name = &text[start..run_end(text, start, is_name_byte)];
    let without_full_stop = name.trim_end_with(|last| last == '.');
    if run.old_temporary_names.contains(&without_full_stop.into()) {
        return None;
    }
    let mut end = None;
    let mut offset = 0;
    for word in name.split(|byte| b".-".contains(byte)) {
        let before = &name[..offset];
        if looks_generated(word)
            || is_from_mktemp(before, word, &run.sources)
            || is_from_python(before, word, &run.sources)
        {
            end = Some(start + offset + word.len());
        }
        offset += word.len() + 1;
    }
    end
}

fn looks_generated(word: &[u8]) -> bool {
    let digits = word.iter().filter(|byte| byte.is_ascii_digit()).count();
    let has_inner_capital = word.iter().skip(1).any(u8::is_ascii_uppercase);
    let has_inner_digit = word
        .windows(2)
        .any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic());
    digits >= 3
        || (word.len() >= 6 && (has_inner_capital || has_inner_digit))
        || (word.len() >= 11 && word.starts_with(b"tmp"))
}

/// Whether the word fills `mktemp`'s default template, or one that the script spells out.
fn is_from_mktemp(before: &[u8], word: &[u8], sources: &[u8]) -> bool {
    if before.ends_with(b"tmp.") && word.len() >= 6 {
        return true;
    }
    !before.is_empty() && word.len() >= 3 && sources.contains_str([before, b"XXX"].concat())
}

/// Python adds eight characters to a prefix, which the script has in quotes.
fn is_from_python(before: &[u8], word: &[u8], sources: &[u8]) -> bool {
    let Some(kept) = word.len().checked_sub(8) else {
        return false;
    };
    let prefix = [before, &word[..kept]].concat();
    let is_quoted_by = |quote: &[u8]| sources.contains_str([quote, &prefix, quote].concat());
    !prefix.is_empty() && (is_quoted_by(b"'") || is_quoted_by(b"\""))
}

/// A value that the script spells out is a constant, even where it equals the working folder or the
/// date.
fn is_in_script(text: &[u8], varying: &Varying, sources: &[u8]) -> bool {
    match varying.kind {
        Kind::Place(_) => is_path_in_script(text, &varying.span, sources),
        _ => sources.contains_str(&text[varying.span.clone()]),
    }
}

/// In `-v /app:/app` one may be $PWD and the other a constant; their neighbours tell them apart.
fn is_path_in_script(text: &[u8], folder: &Range<usize>, sources: &[u8]) -> bool {
    let path_end = run_end(text, folder.end, |byte| is_name_byte(byte) || byte == b'/');
    let is_joint = |byte: &u8| b":=,".contains(byte);
    let joint_before = text[..folder.start].last().is_some_and(is_joint);
    let joint_after = text.get(path_end).is_some_and(is_joint);
    let start = if joint_before {
        folder.start - 1
    } else {
        folder.start
    };
    let end = if joint_after { path_end + 1 } else { path_end };
    let context = &text[start..end];

    let continues_path = |byte: &u8| is_name_byte(*byte) || b"/}".contains(byte);
    sources.find_iter(context).any(|at| {
        let starts = joint_before || !sources[..at].last().is_some_and(continues_path);
        let ends = joint_after || !sources.get(at + context.len()).is_some_and(continues_path);
        starts && ends
    })
}
