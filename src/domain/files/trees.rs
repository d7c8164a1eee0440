//! Tells whether anything at or under a path has changed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::paths::resolve;
use super::view::{FileKind, FileState, FileView, Listing};
use crate::domain::system::{AdapterError, is_working_state};
use crate::domain::text::{Bytes, digest_of};

/// A larger file is known by its length and times, since reading it would slow every call.
const LARGEST_READ: u64 = 1 << 20;

/// A tool follows a link that it is given, so the listing does too.
fn listing(view: &dyn FileView, path: &Path) -> (PathBuf, Listing) {
    let root = resolve(view, path).unwrap_or_else(|_| path.into());
    let listing = view.walk(&root, &|entry| !is_working_state(entry));
    (root, listing)
}

/// The entries of a folder at any depth, as relative paths.
pub fn names_under(view: &dyn FileView, folder: &Path) -> Result<Vec<Bytes>, AdapterError> {
    let root = resolve(view, folder).unwrap_or_else(|_| folder.into());
    let listing = view.walk(&root, &|_| true);
    if let Some(error) = listing.error {
        return Err(error);
    }
    let inner = listing.entries.iter().skip(1);
    Ok(inner.map(|(entry, _)| name_within(&root, entry)).collect())
}

/// The parts are joined by `/` on every system, so that a scenario fits them all.
pub fn name_within(folder: &Path, entry: &Path) -> Bytes {
    let inner = entry.strip_prefix(folder).unwrap_or(entry);
    let parts = inner.iter().map(|part| Bytes::from_os(part).0);
    Bytes(bstr::join("/", parts))
}

/// A digest of the names, modes and content at and under a path.
pub fn tree_digest(view: &dyn FileView, path: &Path) -> String {
    let (root, listing) = listing(view, path);
    let mut description = String::new();
    for (entry, state) in &listing.entries {
        let name = entry.strip_prefix(&root).unwrap_or(entry);
        let content = content_mark(view, entry, state);
        description += &format!("{name:?} {:?} {:?} {content}\n", state.kind, state.mode);
    }
    digest_of(description.as_bytes())
}

fn content_mark(view: &dyn FileView, path: &Path, state: &FileState) -> String {
    if state.kind != FileKind::File {
        return String::new();
    }
    if state.length <= LARGEST_READ
        && let Ok(content) = view.read(path)
    {
        return digest_of(&content);
    }
    format!("{} {:?}", state.length, view.changed_at(path))
}

/// An entry at, under or on the way to a path that has changed after `moment`.
pub fn changed_after(view: &dyn FileView, path: &Path, moment: Duration) -> Option<PathBuf> {
    let is_newer = |entry: &Path| view.changed_at(entry).is_some_and(|time| time > moment);
    let (root, listing) = listing(view, path);
    if listing.entries.is_empty() {
        // What was removed leaves a trace only in the folder that held it.
        let holder = root
            .ancestors()
            .find(|folder| view.state(folder).is_some())?;
        return is_newer(holder).then_some(root);
    }
    // A folder changes along with its content, and the content says more.
    let mut entries = listing.entries.into_iter().rev().map(|(entry, _)| entry);
    if let Some(entry) = entries.find(|entry| is_newer(entry)) {
        return Some(entry);
    }
    let was_put_there = |above: &&Path| match view.state(above) {
        Some(state) if state.kind == FileKind::Folder => {
            is_newer(above) && state.modified.is_some_and(|time| time <= moment)
        }
        _ => is_newer(above),
    };
    path.ancestors().find(was_put_there).map(PathBuf::from)
}
