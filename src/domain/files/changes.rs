//! Decides which files a real call created, changed or removed, and so which a recording captures.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::mem::discriminant;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::additions::{Allowance, FolderMark, changed_since};
use super::candidates::{FileSearch, Sought};
use super::companions::missing_companions;
use super::confinement::Confinement;
use super::paths::resolve_parent;
use super::view::{FileKind, FileState};
use crate::domain::system::is_working_state;

/// File times are coarse, so a file changed this recently could change again without showing it.
const RECENT: Duration = Duration::from_millis(30);
const LARGEST_COMPARED: u64 = 4 << 20;

/// A file, folder or link that a call made, changed or removed.
#[derive(Debug)]
pub struct Change {
    /// The path is as an argument spelt it, or else relative to the working folder.
    pub path: PathBuf,
    /// It is `None` for a removal.
    pub state: Option<FileState>,
    pub sought: Sought,
}

/// An entry that was not looked for, and is new or changed under the working folder, new in a named
/// folder, or new beside a named file.
pub struct Added {
    pub name: PathBuf,
    pub state: FileState,
    /// It and its content, or `None` if the call has added too much.
    pub entries: Option<Vec<Change>>,
    /// Whether a replay may write there.
    pub is_in_reach: bool,
}

struct Before {
    state: FileState,
    sought: Sought,
    is_empty_folder: bool,
    /// The content is kept only where the state alone might hide a change.
    content: Option<Vec<u8>>,
}

pub struct FileWatch<'a> {
    search: FileSearch<'a>,
    before: BTreeMap<PathBuf, Before>,
    /// The working folder, whose path is empty, and the named ones that had entries.
    folders: Vec<(PathBuf, FolderMark)>,
    companions: BTreeSet<PathBuf>,
}

impl<'a> FileWatch<'a> {
    /// `now` counts from the Unix epoch.
    pub fn before(search: FileSearch<'a>, now: Duration) -> Self {
        let mut before = BTreeMap::new();
        for (path, sought) in search.candidates() {
            let Some(state) = search.state(&path) else {
                continue;
            };
            let is_recent = state
                .modified
                .is_some_and(|time| now.saturating_sub(time) < RECENT);
            let mut content = None;
            if state.kind == FileKind::File && is_recent && state.length <= LARGEST_COMPARED {
                content = search.view.read(&search.cwd.join(&path)).ok();
            }
            let is_empty_folder = search.is_empty_folder(&path, &state);
            before.insert(
                path,
                Before {
                    state,
                    sought,
                    is_empty_folder,
                    content,
                },
            );
        }
        let mut folders = Vec::new();
        if search.named {
            folders.push((PathBuf::new(), FolderMark::of(search.view, search.cwd)));
        }
        for (path, entry) in &before {
            let is_folder = entry.state.kind == FileKind::Folder;
            if entry.sought.is_named && is_folder && !entry.is_empty_folder {
                let mark = FolderMark::of(search.view, &search.cwd.join(path));
                folders.push((path.clone(), mark));
            }
        }
        let companions = if search.named {
            missing_companions(&search)
        } else {
            BTreeSet::new()
        };
        Self {
            companions,
            search,
            before,
            folders,
        }
    }

    pub fn found_any(&self) -> bool {
        !self.before.is_empty()
    }

    fn real(&self, path: &Path) -> Option<PathBuf> {
        resolve_parent(self.search.view, &self.search.cwd.join(path)).ok()
    }

    /// The changes at the paths that were sought. Each is listed once, and removals come first.
    pub fn changes(&self) -> Vec<Change> {
        let FileSearch {
            view, argv, cwd, ..
        } = self.search;
        // Replay would refuse a file that a glob found outside the call's reach.
        let confinement = Confinement::of(view, argv, cwd);
        let mut changes = self.removals(&confinement);
        changes.extend(self.writes(&confinement));
        let own_paths = self.search.own_paths();
        let is_own = |real: PathBuf| own_paths.iter().any(|own| real.starts_with(own));
        changes.retain(|change| !self.real(&change.path).is_some_and(is_own));
        changes
    }

    /// What has become another kind of thing is removed too, to make way for that.
    fn removals(&self, confinement: &Confinement) -> Vec<Change> {
        let mut removed = HashSet::new();
        let mut removals = Vec::new();
        for (path, before) in &self.before {
            let kind = self.search.state(path).map(|now| discriminant(&now.kind));
            let is_gone = kind != Some(discriminant(&before.state.kind));
            if is_gone
                && before.state.kind != FileKind::Special
                && let Ok(real) = confinement.removable(path)
                && !real.ancestors().any(|up| removed.contains(up))
            {
                removed.insert(real);
                removals.push(Change {
                    path: path.clone(),
                    state: None,
                    sought: before.sought,
                });
            }
        }
        removals
    }

    fn writes(&self, confinement: &Confinement) -> Vec<Change> {
        let mut positions = HashMap::new();
        let mut changes = Vec::new();
        for (path, sought) in self.search.candidates() {
            if !self.has_changed(&path) || confinement.entry(&path).is_err() {
                continue;
            }
            let listing = self
                .search
                .view
                .walk(&self.search.cwd.join(&path), &|_| true);
            for change in self.spelt_from(&path, listing.entries) {
                let Some(real) = self.real(&change.path) else {
                    continue;
                };
                let position = *positions.entry(real).or_insert_with(|| {
                    changes.push(change);
                    changes.len() - 1
                });
                changes[position].sought.is_named |= sought.is_named;
                changes[position].sought.is_matched |= sought.is_matched;
            }
        }
        changes
    }

    fn spelt_from(&self, top: &Path, entries: Vec<(PathBuf, FileState)>) -> Vec<Change> {
        let root = self.search.cwd.join(top);
        let was_folder = self
            .before
            .get(top)
            .is_some_and(|before| before.state.kind == FileKind::Folder);
        let mut changes = Vec::new();
        for (entry, mut state) in entries {
            // Whoever made the folder chose its mode.
            if entry == root && was_folder && state.kind == FileKind::Folder {
                state.mode = None;
            }
            if state.kind != FileKind::Special {
                let inner = entry.strip_prefix(&root).unwrap_or(&entry);
                let path = top.components().chain(inner.components()).collect();
                changes.push(Change {
                    path,
                    state: Some(state),
                    sought: Sought::default(),
                });
            }
        }
        changes
    }

    /// The paths that were not looked for and may be new or changed, each in only one of its spellings.
    fn unsought_paths(&self) -> Vec<PathBuf> {
        let FileSearch { view, cwd, .. } = self.search;
        let mut paths = Vec::new();
        for (folder, mark) in &self.folders {
            let names = mark.new_names(view, &cwd.join(folder));
            paths.extend(names.iter().map(|name| folder.join(name)));
        }
        paths.extend(self.companions.iter().cloned());
        if let Some(began) = self.search.began {
            paths.extend(changed_since(view, cwd, began));
        }
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(self.real(path)));
        paths
    }

    /// What the call has added, apart from the changes that are known.
    pub fn additions(&self, known: &[Change]) -> Vec<Added> {
        let FileSearch {
            view, argv, cwd, ..
        } = self.search;
        if !self.search.named {
            return Vec::new();
        }
        let mut passed_over: HashSet<_> = known
            .iter()
            .filter_map(|change| self.real(&change.path))
            .collect();
        passed_over.extend(self.search.own_paths());
        let is_wanted = |path: &Path| {
            !is_working_state(path)
                && self
                    .real(path)
                    .is_some_and(|real| !passed_over.contains(&real))
        };
        let mut allowance = Allowance::WHOLE;
        let mut added = Vec::new();
        let confinement = LazyCell::new(|| Confinement::of(view, argv, cwd));
        for name in self.unsought_paths() {
            if let Some(state) = self.search.state(&name)
                && state.kind != FileKind::Special
                && is_wanted(&name)
            {
                let entries = allowance.take(view, &cwd.join(&name), &is_wanted);
                let entries = entries.map(|entries| self.spelt_from(&name, entries));
                added.push(Added {
                    is_in_reach: confinement.entry(&name).is_ok(),
                    name,
                    state,
                    entries,
                });
            }
        }
        added
    }

    fn has_changed(&self, path: &Path) -> bool {
        let Some(now) = self.search.state(path) else {
            return false;
        };
        let Some(before) = self.before.get(path) else {
            return true;
        };
        match &now.kind {
            kind if discriminant(kind) != discriminant(&before.state.kind) => true,
            // Filling a folder that was empty, as one from `mktemp -d` is, amounts to creating it.
            FileKind::Folder => before.is_empty_folder && !self.search.is_empty_folder(path, &now),
            FileKind::Link(_) => before.state.kind != now.kind,
            FileKind::Special => false,
            FileKind::File if before.state != now => true,
            FileKind::File => before.content.as_ref().is_some_and(|content| {
                self.search.view.read(&self.search.cwd.join(path)).as_ref() != Ok(content)
            }),
        }
    }
}
