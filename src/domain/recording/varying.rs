//! Finds the parts of a text that would differ in another run: folders, fresh temporary paths, timestamps.

use std::ops::Range;

use bstr::ByteSlice;

use super::call::RunFacts;
use super::timestamps;
use crate::domain::system::{HOME, TMPDIR, WORKDIR};

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// One of the built-in variables.
    Place(&'static str),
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

/// They may overlap. Of two with the same span the first is the better reading.
pub fn find(text: &[u8], run: &RunFacts) -> Vec<Varying> {
    let mut found = Vec::new();
    let places = &run.places;
    let standard = ["/tmp".into(), "/var/tmp".into()];
    for folder in places.tmpdir.iter().chain(&standard) {
        let spans = mentions(text, folder)
            .filter_map(|span| Some(span.start..fresh_name_end(text, span.end, run)?));
        found.extend(spans.map(|span| Varying {
            span,
            kind: Kind::Temporary,
        }));
    }
    for (name, spellings) in [
        (WORKDIR, &places.workdir),
        (HOME, &places.home),
        (TMPDIR, &places.tmpdir),
    ] {
        for folder in spellings {
            // Where nothing says otherwise, /tmp is a constant of the script.
            if name == TMPDIR && standard.contains(folder) && !run.sources.contains_str("TMPDIR") {
                continue;
            }
            // When the run began in the home folder, its dot files are still the user's own.
            let is_dot_file = |span: &Range<usize>| {
                name == WORKDIR
                    && places.home.contains(folder)
                    && text[span.end..].starts_with(b"/.")
            };
            let spans = mentions(text, folder).filter(|span| !is_dot_file(span));
            found.extend(spans.map(|span| Varying {
                span,
                kind: Kind::Place(name),
            }));
        }
    }
    let stamps = timestamps::find(text, run).into_iter();
    found.extend(stamps.map(|stamp| Varying {
        span: stamp.span,
        kind: Kind::Timestamp {
            precise: stamp.precise,
        },
    }));
    found.retain(|varying| !is_in_script(text, varying, &run.sources));
    found
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-".contains(&byte) || byte >= 0x80
}

/// Where a folder is named: not as the tail of another path, nor as the start of a longer name.
fn mentions<'a>(text: &'a [u8], folder: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    let is_root = folder.len() <= 1 || folder.ends_with(b"\\");
    text.find_iter(folder)
        .filter(move |_| !is_root)
        .map(|start| start..start + folder.len())
        .filter(move |span| {
            let starts = match text[..span.start] {
                []
                | [.., b'/', b'/']
                | [.., b'\\', b'n' | b't']
                | [b'-', _]
                | [.., b' ', b'-', _] => true,
                [.., last] => !is_name_byte(last) && last != b'/',
            };
            let ends = match text[span.end..] {
                [] | [b'.'] => true,
                [b'.', next, ..] | [next, ..] => !is_name_byte(next),
            };
            starts && ends
        })
}

/// The end of the generated part of a name in a temporary folder, if the name is new.
fn fresh_name_end(text: &[u8], folder_end: usize, run: &RunFacts) -> Option<usize> {
    let start = folder_end
        + text[folder_end..]
            .iter()
            .take_while(|byte| b"/\\".contains(byte))
            .count();
    let name = &text[start
        ..start
            + text[start..]
                .iter()
                .take_while(|&&byte| is_name_byte(byte))
                .count()];
    if start == folder_end
        || run
            .old_temporary_names
            .contains(&name.trim_end_with(|last| last == '.').into())
    {
        return None;
    }
    let mut end = None;
    for word in name.split(|byte| b".-".contains(byte)) {
        let offset = word.as_ptr().addr() - name.as_ptr().addr();
        let follows_tmp = name[..offset].ends_with(b"tmp.") && word.len() >= 6;
        let fills_template = offset > 0
            && word.len() >= 3
            && run.sources.contains_str([&name[..offset], b"XXX"].concat());
        // Python adds eight characters to a prefix, which the script has in quotes.
        let prefix = &name[..(offset + word.len()).saturating_sub(8)];
        let follows_prefix = word.len() >= 8
            && !prefix.is_empty()
            && [b"'", b"\""].iter().any(|quote| {
                run.sources
                    .contains_str([&quote[..], prefix, &quote[..]].concat())
            });
        if looks_generated(word) || follows_prefix || follows_tmp || fills_template {
            end = Some(start + offset + word.len());
        }
    }
    end
}

fn looks_generated(word: &[u8]) -> bool {
    let count = |test: fn(&u8) -> bool| word.iter().filter(|byte| test(byte)).count();
    let has_inner_capital = word.iter().skip(1).any(u8::is_ascii_uppercase);
    let has_inner_digit = word
        .windows(2)
        .any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic());
    count(u8::is_ascii_digit) >= 3
        || (word.len() >= 6 && (has_inner_capital || has_inner_digit))
        || (word.len() >= 11 && word.starts_with(b"tmp"))
}

/// A value that the script spells out is a constant, even where it equals the working folder or the date.
fn is_in_script(text: &[u8], Varying { span, kind }: &Varying, sources: &[u8]) -> bool {
    let Kind::Place(_) = kind else {
        return sources.contains_str(&text[span.clone()]);
    };
    // In `-v /app:/app` one may be $PWD and the other a constant; their neighbours tell them apart.
    let path_end = span.end
        + text[span.end..]
            .iter()
            .take_while(|&&byte| is_name_byte(byte) || byte == b'/')
            .count();
    let is_joint = |byte: Option<&u8>| usize::from(byte.is_some_and(|byte| b":=,".contains(byte)));
    let (before, after) = (
        is_joint(text[..span.start].last()),
        is_joint(text.get(path_end)),
    );
    let context = &text[span.start - before..path_end + after];
    sources.find_iter(context).any(|at| {
        let continues = |byte: Option<&u8>| {
            byte.is_some_and(|&byte| is_name_byte(byte) || b"/}".contains(&byte))
        };
        (before > 0 || !continues(sources[..at].last()))
            && (after > 0 || !continues(sources.get(at + context.len())))
    })
}
