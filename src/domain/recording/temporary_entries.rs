//! Gathers what the calls of a run show of the temporary folders, whose entries may be gone by its
//! end.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;

use regex::bytes::Regex;

use super::files::content::LARGEST_GENERALISED;
use super::observed::call::{
    Age, CallSettings, CallStart, Channel, InputFile, RecordedCall, RecordingStore, RunFacts,
};
use super::values::generated_names::SHORTEST_GENERATED;
use super::values::places::is_name_byte;
use super::values::temporary::{last_name, made_up_entries, names_alone, temporary_paths};
use crate::domain::files::FileView;
use crate::domain::scenario::{Access, FileSource};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

/// A call may have thousands of arguments, and each look is a system call.
const MOST_LOOKS: usize = 200;

/// The temporary entries that a call mentions and that exist.
pub fn look_at_temporary_entries(
    start: &CallStart,
    settings: &CallSettings,
    view: &dyn FileView,
) -> Vec<(Bytes, Age)> {
    let age_of = |path: &Path| {
        let is_private = view
            .state(path)?
            .mode
            .is_some_and(|mode| Access::of_mode(mode).is_private);
        Some(match view.made_at(path)? >= settings.file_time {
            true if is_private => Age::NewAndPrivate,
            true => Age::New,
            false => Age::Old,
        })
    };
    let mut paths = BTreeSet::new();
    for text in mentioning_texts(start) {
        for path in temporary_paths(text, &settings.places) {
            paths.extend(path.names.iter().map(|name| path.up_to(name, text)));
        }
    }
    let mut seen = BTreeMap::new();
    for path in paths.iter().take(MOST_LOOKS) {
        if let Some(age) = age_of(path) {
            seen.insert(Bytes::from_os(path), age);
        }
    }
    // The script may pass nothing but the base name of what it has made.
    let words = start.argv[1..]
        .iter()
        .flat_map(|argument| argument.split(|&byte| !is_name_byte(byte)));
    for word in words
        .filter(|word| word.len() >= SHORTEST_GENERATED)
        .take(MOST_LOOKS)
    {
        if let Some(folder) = settings.places.tmpdir.first() {
            let path = folder.path().join(Bytes::from(word).path());
            if let Some(age) = age_of(&path).filter(|age| *age != Age::Old) {
                seen.insert(Bytes::from_os(path), age);
            }
        }
    }
    Vec::from_iter(seen)
}

fn mentioning_texts(start: &CallStart) -> impl Iterator<Item = &Bytes> {
    let arguments = start.argv.iter().skip(1);
    arguments
        .chain([&start.cwd])
        .chain(&start.temporary_mentions)
}

pub fn note_temporary_entries(
    calls: &[RecordedCall],
    store: &dyn RecordingStore,
    run: &mut RunFacts,
) -> Result<(), AdapterError> {
    for RecordedCall { start, end } in calls {
        for (path, age) in &start.temporary_entries {
            run.temporary.ages.entry(path.path().into()).or_insert(*age);
        }
        for file in end.iter().flat_map(|end| &end.files) {
            let path = start.cwd.path().join(file.path.path());
            run.temporary.ages.entry(path.clone()).or_insert(Age::New);
            run.temporary.replayed.insert(path);
        }
    }
    let Some(names) = any_of(made_up_names(calls, run)) else {
        return Ok(());
    };
    let mut lone_names = BTreeSet::new();
    for call in calls {
        for text in texts_of(call, store)? {
            lone_names.extend(lone_names_in(&text, &names, run));
        }
    }
    run.temporary.lone_names = any_of(lone_names);
    Ok(())
}

fn made_up_names(calls: &[RecordedCall], run: &RunFacts) -> BTreeSet<Bytes> {
    let mut names = BTreeSet::new();
    for RecordedCall { start, .. } in calls {
        let seen = start.temporary_entries.iter().map(|(path, _)| path);
        for text in mentioning_texts(start).chain(seen) {
            for entry in made_up_entries(text, run) {
                names.insert(Bytes::from(last_name(&text[entry.span])));
            }
        }
    }
    names.retain(|name| name.len() >= SHORTEST_GENERATED);
    names
}

fn lone_names_in(text: &[u8], names: &Regex, run: &RunFacts) -> Vec<Bytes> {
    let mut spans = Vec::from_iter(names_alone(text, names));
    if !spans.is_empty() {
        let ends_of_paths: BTreeSet<usize> = made_up_entries(text, run)
            .iter()
            .map(|entry| entry.span.end)
            .collect();
        spans.retain(|span| !ends_of_paths.contains(&span.end));
    }
    spans.into_iter().map(|span| text[span].into()).collect()
}

/// The longer names come first, so that none hides behind its own beginning.
fn any_of(names: BTreeSet<Bytes>) -> Option<Regex> {
    let mut escaped: Vec<String> = names
        .iter()
        .filter_map(Bytes::text)
        .map(regex::escape)
        .collect();
    if escaped.is_empty() {
        return None;
    }
    escaped.sort_by_key(|name| Reverse(name.len()));
    Regex::new(&escaped.join("|")).ok()
}

/// All of a call that is generalised.
fn texts_of(call: &RecordedCall, store: &dyn RecordingStore) -> Result<Vec<Bytes>, AdapterError> {
    let start = &call.start;
    let mut texts = start.argv.clone();
    texts.extend(start.changed_variables.values().flatten().cloned());
    let mut contents = Vec::new();
    for channel in [Channel::Stdin, Channel::Stdout, Channel::Stderr] {
        contents.push(store.stream(&start.id, channel)?);
    }
    let mut blobs = Vec::from_iter(call.inputs().filter_map(InputFile::blob));
    for file in call.end.iter().flat_map(|end| &end.files) {
        texts.push(file.path.clone());
        if let FileSource::From(blob) = &file.source {
            blobs.push(blob);
        }
    }
    for content in contents
        .into_iter()
        .map(Ok)
        .chain(blobs.into_iter().map(|blob| store.blob(blob)))
    {
        let mut head = Vec::new();
        content?
            .take(LARGEST_GENERALISED as u64)
            .read_to_end(&mut head)?;
        texts.push(Bytes(head));
    }
    Ok(texts)
}
