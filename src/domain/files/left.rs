//! What a run has changed in its project and its home.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::view::{FileKind, FileState, FileView};
use crate::domain::system::is_working_state;

/// A new folder with more entries counts as a whole.
pub const MOST_LISTED_ENTRIES: usize = 100;

/// Programs fill these on the side.
const CACHES: [&str; 8] = [
    ".cache",
    ".git",
    ".mypy_cache",
    ".npm",
    ".pytest_cache",
    ".ruff_cache",
    "Caches",
    "__pycache__",
];

/// The entries at and under some paths.
pub type Entries = BTreeMap<PathBuf, FileState>;

#[derive(Clone, Debug, PartialEq)]
pub struct LeftEntry {
    pub path: PathBuf,
    /// It is `None` for a removal.
    pub state: Option<FileState>,
    pub is_new: bool,
}

pub fn is_cache(path: &Path) -> bool {
    CACHES.iter().any(|name| path.ends_with(name)) || is_working_state(path)
}

/// Caches are left out.
pub fn entries_under(view: &dyn FileView, root: &Path) -> Entries {
    let listing = view.walk(root, &|path| !is_cache(path));
    listing.entries.into_iter().collect()
}

/// The files in `written` have changed, even where nothing in their state shows it.
pub fn left_behind(
    before: &Entries,
    after: &Entries,
    written: &BTreeSet<PathBuf>,
) -> Vec<LeftEntry> {
    let mut left = Vec::new();
    let mut whole: Option<&Path> = None;
    for (path, now) in after {
        if whole.is_some_and(|folder| path.starts_with(folder)) {
            continue;
        }
        let was = before.get(path).filter(|was| was.kind == now.kind);
        let is_listed = match (&now.kind, was) {
            (FileKind::Special, _) | (FileKind::Folder | FileKind::Link(_), Some(_)) => false,
            (FileKind::Folder, None) => {
                let inner = after.range(path.clone()..).skip(1);
                let count = inner.take_while(|(it, _)| it.starts_with(path)).count();
                if count > MOST_LISTED_ENTRIES {
                    whole = Some(path);
                }
                // Otherwise its entries stand for it.
                count == 0 || count > MOST_LISTED_ENTRIES
            }
            (_, None) => true,
            (FileKind::File, Some(was)) => {
                written.contains(path) || (was.length, was.modified) != (now.length, now.modified)
            }
        };
        if is_listed {
            left.push(LeftEntry {
                path: path.clone(),
                state: Some(now.clone()),
                is_new: !before.contains_key(path),
            });
        }
    }
    let is_gone = |path: &Path| before.contains_key(path) && !after.contains_key(path);
    for path in before.keys() {
        if is_gone(path) && !path.parent().is_some_and(is_gone) {
            left.push(LeftEntry {
                path: path.clone(),
                state: None,
                is_new: false,
            });
        }
    }
    left.sort_by(|one, other| one.path.cmp(&other.path));
    left
}
