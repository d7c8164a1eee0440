//! Tells whether a right script gives a folder the same entries in every replay.

use std::path::{Path, PathBuf};

use super::authorship::is_there_in_replay;
use super::call::{InputFile, RecordedCall, RunFacts, WrittenFile};
use super::script_text::runs_on;
use super::value::Kind;
use super::varying;
use crate::domain::files::{FolderEntry, MadeFolder};
use crate::domain::text::Bytes;

pub fn has_steady_names(
    folder: &MadeFolder,
    reader: &RecordedCall,
    calls: &[RecordedCall],
    run: &RunFacts,
) -> bool {
    let whole = reader.start.whole_path(&folder.path);
    let is_replayed = |entry| is_entry_replayed(folder, entry, reader, calls);
    // In a pipeline, `tee` may make its file before or after the call looks.
    let is_raced = |name: &Bytes| is_given_to("tee", &name.path(), run);
    folder.entries.iter().all(is_replayed)
        && !folder.names().chain(&folder.left_at_end).any(is_raced)
        && !may_hold_leftovers(folder, &whole, run)
        && !may_have_lost_entry(folder, &whole, reader, calls)
}

fn is_given_to(program: &str, path: &Path, run: &RunFacts) -> bool {
    let name = Bytes::from_os(path.file_name().unwrap_or_default());
    runs_on(&run.sources, program, &name)
}

fn is_entry_replayed(
    folder: &MadeFolder,
    entry: &FolderEntry,
    reader: &RecordedCall,
    calls: &[RecordedCall],
) -> bool {
    let is_replayed = |entry: &FolderEntry, changed_at| {
        let file = WrittenFile {
            path: Bytes::from_os(folder.path.path().join(entry.name.path())),
            blob: None,
            changed_at,
            identity: entry.identity,
            is_in_folder: true,
        };
        is_there_in_replay(&file, reader, calls)
    };
    // A folder changes when it gains an entry, and that entry is judged by itself.
    let is_gained = |inner: &FolderEntry| {
        inner.name.path().parent() == Some(&*entry.name.path())
            && is_replayed(inner, entry.changed_at)
    };
    is_replayed(entry, entry.made_at)
        && (is_replayed(entry, entry.changed_at)
            || (entry.is_folder && folder.entries.iter().any(is_gained)))
}

/// Unless the script starts the folder afresh, a second run finds what the first one added later.
fn may_hold_leftovers(folder: &MadeFolder, whole: &Path, run: &RunFacts) -> bool {
    let is_listed = |left| folder.names().any(|name| name == left);
    let values = varying::find(&folder.path, run);
    let is_fresh = values.iter().any(|value| value.kind == Kind::Temporary);
    let is_removed = whole.ancestors().any(|up| is_given_to("rm", up, run));
    !is_fresh && !is_removed && !folder.left_at_end.iter().all(is_listed)
}

/// A replay removes only named paths, so it may keep what an earlier tool was given and has removed.
fn may_have_lost_entry(
    folder: &MadeFolder,
    whole: &Path,
    reader: &RecordedCall,
    calls: &[RecordedCall],
) -> bool {
    let is_lost = |path: PathBuf| match path.strip_prefix(whole) {
        Ok(inner) => !folder
            .entries
            .iter()
            .any(|entry| entry.name.path() == inner),
        Err(_) => false,
    };
    let made_at = folder.entries.first().map(|root| root.made_at);
    let is_between = |call: &&RecordedCall| {
        call.start.at < reader.start.at && Some(call.start.file_time) >= made_at
    };
    calls.iter().filter(is_between).any(|call| {
        call.inputs().any(|input| match input {
            InputFile::Written(file) => is_lost(call.start.whole_path(&file.path)),
            InputFile::Made(earlier) => {
                let root = call.start.whole_path(&earlier.path);
                earlier
                    .entries
                    .iter()
                    .any(|entry| is_lost(root.join(entry.name.path())))
            }
            InputFile::Old { .. } | InputFile::Pipe { .. } => false,
        })
    })
}
