//! Finds the parts of a text that would differ in another run or on another machine.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::call::RunFacts;
use super::mentions::{is_name_byte, mentions, run_end};
use super::temporary::{made_up_entries, names_alone};
use super::timestamps::{self, Timestamp};
use super::value::{Kind, Varying};
use super::{identities, lessons};
use crate::domain::system::{STANDARD_TEMPORARY_FOLDERS, TMPDIR, WORKDIR};
use crate::domain::text::stands_apart;

/// The versions that come from chance or the clock. The others follow from a name.
static FRESH_UUID: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new("(?i-u)[0-9a-f]{8}-[0-9a-f]{4}-[1467][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")
        .ok()
});
pub const UUID_SHAPE: &str = "[0-9a-fA-F-]{36}";

/// The values may overlap. Of two with the same span the first is the better reading.
pub fn find(text: &[u8], run: &RunFacts) -> Vec<Varying> {
    let mut found = made_up_entries(text, run);
    if let Some(names) = &run.temporary.lone_names {
        found.extend(names_alone(text, names).map(|span| Varying {
            span,
            kind: Kind::Name,
        }));
    }
    found.extend(places(text, run));
    found.extend(uuids(text, run));
    for Timestamp { span, precise } in timestamps::find(text, run) {
        let kind = Kind::Timestamp { precise };
        found.push(Varying { span, kind });
    }
    found.retain(|varying| !is_in_script(text, varying, &run.sources));
    found.extend(identities::find(text, run));
    found.extend(lessons::find(text, &run.lessons));
    found
}

/// One that the script was given, such as a subscription's, is a constant.
fn uuids(text: &[u8], run: &RunFacts) -> Vec<Varying> {
    let mut found = Vec::new();
    for candidate in FRESH_UUID.iter().flat_map(|regex| regex.find_iter(text)) {
        let (span, uuid) = (candidate.range(), candidate.as_bytes());
        let was_given = run.command_line.contains_str(uuid)
            || run
                .environment
                .values()
                .any(|value| value.contains_str(uuid))
            || run.project.mentions(uuid);
        if !was_given && stands_apart(text, &span, u8::is_ascii_hexdigit) {
            found.push(Varying {
                span,
                kind: Kind::Uuid,
            });
        }
    }
    found
}

fn places(text: &[u8], run: &RunFacts) -> Vec<Varying> {
    let mut found = Vec::new();
    for (name, spellings) in run.places.folders() {
        for folder in spellings {
            // Where nothing says otherwise, /tmp is a constant of the script.
            let is_standard = name == TMPDIR
                && STANDARD_TEMPORARY_FOLDERS
                    .iter()
                    .any(|standard| standard.as_bytes() == &**folder);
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
