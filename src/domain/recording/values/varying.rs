//! Finds the parts of a text that would differ in another run or on another machine.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::evidence::Evidence;
use super::identities;
use super::places::mentions;
use super::temporary::{is_pytest_run, last_name, made_up_entries, names_alone};
use super::timestamps::{self, Timestamp};
use crate::domain::recording::observed::call::RunFacts;
use crate::domain::recording::observed::value::{Kind, Varying};
use crate::domain::system::{REPOSITORY, STANDARD_TEMPORARY_FOLDERS, TMPDIR, WORKDIR};
use crate::domain::text::{Bytes, stands_apart};

/// The versions that come from chance or the clock. The others follow from a name.
static FRESH_UUID: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new("(?i-u)[0-9a-f]{8}-[0-9a-f]{4}-[1467][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")
        .ok()
});
pub const UUID_SHAPE: &str = "[0-9a-fA-F-]{36}";

/// The values may overlap. Of two with the same span the first is the better reading.
///
/// Where a replay has given the same text, what differed there decides, and the rules only say what
/// kind of value it is.
pub fn find(text: &[u8], run: &RunFacts, evidence: &Evidence) -> Vec<Varying> {
    let mut found = candidates(text, run);
    let Some(differing) = evidence.differing(text) else {
        found.retain(|Varying { span, kind }| {
            let value = &text[span.clone()];
            let is_likely = is_likely(value, kind);
            let is_sure = matches!(kind, Kind::Place(_)) || is_of_real_clock(kind, run);
            evidence.has_differed(value) || (is_likely && (is_sure || !evidence.is_steady(value)))
        });
        found.extend(evidence.learned_in(text));
        return found;
    };
    found.retain(|Varying { span, kind }| match kind {
        // A replay is given the same name, and so cannot show whether it varies.
        Kind::Temporary | Kind::Name if was_given(last_name(&text[span.clone()]), run) => true,
        // Each replay has a new temporary folder, where the count starts again.
        Kind::Name if is_pytest_run(text, span) => true,
        Kind::Temporary => differing.iter().any(|other| other.span == *span),
        _ if differing.iter().any(|other| covers(span, &other.span)) => true,
        Kind::Place(name) => {
            run.places.named.contains_key(name) && name != REPOSITORY && !run.moved.contains(name)
        }
        // A check cannot change what the system calls this machine.
        Kind::Identity(_) => is_likely(&text[span.clone()], kind),
        _ => is_of_real_clock(kind, run),
    });
    found.extend(differing);
    found
}

/// A check cannot change the day in UTC, so a time that `date` did not give may always vary.
fn is_of_real_clock(kind: &Kind, run: &RunFacts) -> bool {
    matches!(kind, Kind::Timestamp { .. }) && run.dates.is_empty()
}

pub fn covers(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// What the rules can name, whether or not it varies.
pub fn candidates(text: &[u8], run: &RunFacts) -> Vec<Varying> {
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
    found.extend(identities::find(text, &run.places));
    found
}

/// Whether a candidate counts as varying where no replay has shown either way.
fn is_likely(value: &[u8], kind: &Kind) -> bool {
    match kind {
        Kind::Place(name) if name == TMPDIR => !STANDARD_TEMPORARY_FOLDERS
            .iter()
            .any(|it| it.as_bytes() == value),
        Kind::Identity(_) => identities::is_distinctive(value),
        Kind::Above => false,
        _ => true,
    }
}

fn was_given(value: &[u8], run: &RunFacts) -> bool {
    let mut variables = run.environment.values();
    run.command_line.contains_str(value) || variables.any(|held| held.contains_str(value))
}

/// One that the script was given, such as a subscription's, is a constant.
fn uuids(text: &[u8], run: &RunFacts) -> Vec<Varying> {
    let mut found = Vec::new();
    for candidate in FRESH_UUID.iter().flat_map(|regex| regex.find_iter(text)) {
        let (span, uuid) = (candidate.range(), candidate.as_bytes());
        if !was_given(uuid, run) && stands_apart(text, &span, u8::is_ascii_hexdigit) {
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
    let workdirs = run.places.workdir.iter().map(Bytes::path);
    for folder in workdirs.flat_map(|it| Vec::from_iter(it.ancestors().skip(1).map(Bytes::from_os)))
    {
        let kind = Kind::Above;
        found.extend(mentions(text, &folder).map(|span| Varying {
            span,
            kind: kind.clone(),
        }));
    }
    found
}
