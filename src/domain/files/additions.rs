//! Finds what a call adds directly to a folder, at a cost that does not grow with what the folder
//! holds unless something was added.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::left::is_cache;
use super::view::{FileKind, FileState, FileView};

const MOST_LISTED: usize = 1000;
const MOST_ENTRIES: usize = 100;
const MOST_BYTES: u64 = 1 << 20;

/// What tells the old entries of a folder from new ones.
pub enum FolderMark {
    /// These are in order.
    Names(Vec<OsString>),
    /// The folder is too large to list for every call.
    Fence(Duration),
}

impl FolderMark {
    pub fn of(view: &dyn FileView, folder: &Path) -> Self {
        match view.few_names_in(folder, MOST_LISTED) {
            Some(names) => Self::Names(names),
            None => Self::Fence(view.fence(true)),
        }
    }

    pub fn new_names(&self, view: &dyn FileView, folder: &Path) -> Vec<OsString> {
        if let Self::Fence(fence) = self
            && view.changed_at(folder) <= Some(*fence)
        {
            return Vec::new();
        }
        let mut names = view.names_in(folder).unwrap_or_default();
        names.retain(|name| match self {
            Self::Names(old) => old.binary_search(name).is_err(),
            Self::Fence(fence) => {
                let path = folder.join(name);
                view.made_at(&path).or_else(|| view.changed_at(&path)) > Some(*fence)
            }
        });
        names
    }
}

/// What is left of the entries and bytes that are captured without being asked for.
pub struct Allowance {
    entries: usize,
    bytes: u64,
}

impl Allowance {
    pub const WHOLE: Self = Self {
        entries: MOST_ENTRIES,
        bytes: MOST_BYTES,
    };

    /// The wanted entries at and under a path, unless they are more than is left.
    pub fn take(
        &mut self,
        view: &dyn FileView,
        root: &Path,
        wanted: &dyn Fn(&Path) -> bool,
    ) -> Option<Vec<(PathBuf, FileState)>> {
        let count = Cell::new(0);
        let listing = view.walk(root, &|path| {
            let is_wanted = count.get() <= self.entries && wanted(path);
            count.update(|count| count + usize::from(is_wanted));
            is_wanted
        });
        let files = listing
            .entries
            .iter()
            .filter(|(_, state)| state.kind == FileKind::File);
        let bytes = files.map(|(_, state)| state.length).sum();
        *self = Self {
            entries: self.entries.checked_sub(count.get())?,
            bytes: self.bytes.checked_sub(bytes)?,
        };
        Some(listing.entries)
    }
}

/// The changed files and new folders under a folder, as far as its first entries go, level by level.
pub fn changed_since(view: &dyn FileView, root: &Path, time: Duration) -> Vec<PathBuf> {
    let mut changed = Vec::new();
    let mut pending = VecDeque::from([PathBuf::new()]);
    let mut room = MOST_LISTED;
    while let Some(folder) = pending.pop_front().filter(|_| room > 0) {
        let names = view
            .few_names_in(&root.join(&folder), room)
            .unwrap_or_default();
        room = room.saturating_sub(names.len() + 1);
        for path in names
            .iter()
            .map(|name| folder.join(name))
            .filter(|path| !is_cache(path))
        {
            let whole = root.join(&path);
            let is_folder = view
                .state(&whole)
                .is_some_and(|it| it.kind == FileKind::Folder);
            let at = if is_folder {
                view.made_at(&whole)
            } else {
                view.changed_at(&whole)
            };
            if at >= Some(time) {
                changed.push(path);
            } else if is_folder {
                pending.push_back(path);
            }
        }
    }
    changed
}
