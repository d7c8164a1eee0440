//! Decides which files a real call created or changed, and so which a recording captures.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::confinement::Confinement;
use super::path_glob::{Fit, PathGlob};
use super::paths::{named_paths, resolve, resolve_parent};
use super::view::{FileKind, FileState, FileView};
use crate::domain::text::{Bytes, Glob};

/// File times are coarse, so a file changed this recently could change again without showing it.
const RECENT: Duration = Duration::from_millis(30);
const LARGEST_COMPARED: u64 = 4 << 20;

/// Where to look for the files of one call.
pub struct FileSearch<'a> {
    pub view: &'a dyn FileView,
    pub argv: &'a [Bytes],
    pub cwd: &'a Path,
    /// Look at the paths that the arguments name.
    pub named: bool,
    pub globs: &'a [Glob],
    /// A glob may be meant from where the recording began, or from where the call was made.
    pub start_folder: Option<PathBuf>,
    /// This folder is ours, and never part of a recording.
    pub state_folder: &'a Path,
}

/// A file, folder or link that a call made or changed.
#[derive(Debug)]
pub struct Change {
    /// The path is as an argument spelt it, or else relative to the working folder.
    pub path: PathBuf,
    pub state: FileState,
}

struct Before {
    state: FileState,
    is_empty_folder: bool,
    /// The content is kept only where the state alone might hide a change.
    content: Option<Vec<u8>>,
}

pub struct FileWatch<'a> {
    search: FileSearch<'a>,
    before: BTreeMap<PathBuf, Before>,
}

impl FileSearch<'_> {
    fn state(&self, path: &Path) -> Option<FileState> {
        self.view.state(&self.cwd.join(path))
    }

    fn is_empty_folder(&self, path: &Path, state: &FileState) -> bool {
        state.kind == FileKind::Folder
            && self
                .view
                .names_in(&self.cwd.join(path))
                .is_ok_and(|names| names.is_empty())
    }

    fn candidates(&self) -> Vec<PathBuf> {
        let mut paths = if self.named {
            self.named_candidates()
        } else {
            Vec::new()
        };
        for glob in self.globs.iter().map(PathGlob::new) {
            paths.extend(self.matches_from(self.cwd, &glob));
            if let Some(start) = &self.start_folder {
                paths.extend(self.matches_from(start, &glob));
            }
        }
        paths
    }

    fn named_candidates(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        let mut link_targets = Vec::new();
        for text in named_paths(self.argv) {
            let path: PathBuf = text.path().components().collect();
            if path.starts_with("/proc") || path.starts_with("/dev/fd") {
                continue;
            }
            if !path.starts_with("/dev")
                && let Some(FileKind::Link(target)) = self.state(&path).map(|state| state.kind)
            {
                link_targets.extend(path.parent().map(|folder| folder.join(target)));
            }
            paths.push(path);
        }
        paths.extend(link_targets);
        paths
    }

    fn matches_from(&self, folder: &Path, glob: &PathGlob) -> Vec<PathBuf> {
        let root = folder.join(&glob.fixed);
        let Ok(real_root) = resolve(self.view, &root) else {
            return Vec::new();
        };
        let state_folder =
            resolve(self.view, self.state_folder).unwrap_or(self.state_folder.into());
        let fit = |path: &Path| {
            path.strip_prefix(&real_root)
                .map_or(Fit::No, |inner| glob.fit(inner))
        };
        let listing = self.view.walk(&real_root, &|path| {
            path != state_folder && fit(path) != Fit::No
        });
        let mut found = Vec::new();
        for (real, _) in listing.entries {
            if let (Fit::Yes, Ok(inner)) = (fit(&real), real.strip_prefix(&real_root)) {
                let path: PathBuf = root.components().chain(inner.components()).collect();
                found.push(path.strip_prefix(self.cwd).unwrap_or(&path).into());
            }
        }
        found
    }
}

impl<'a> FileWatch<'a> {
    /// `now` counts from the Unix epoch.
    pub fn before(search: FileSearch<'a>, now: Duration) -> Self {
        let mut before = BTreeMap::new();
        for path in search.candidates() {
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
                    is_empty_folder,
                    content,
                },
            );
        }
        Self { search, before }
    }

    /// Each change is listed once, a folder before its content.
    pub fn changes(&self) -> Vec<Change> {
        let FileSearch {
            view, argv, cwd, ..
        } = self.search;
        let confinement = Confinement::of(view, argv, cwd);
        let mut seen = HashSet::new();
        let mut changes = Vec::new();
        for path in self.search.candidates() {
            // Replay would refuse a file that a glob found outside the call's reach.
            if !self.has_changed(&path) || confinement.entry(&path).is_err() {
                continue;
            }
            let root = cwd.join(&path);
            for (entry, state) in view.walk(&root, &|_| true).entries {
                let was_there = entry == root
                    && state.kind == FileKind::Folder
                    && self.before.contains_key(&path);
                let is_first_visit =
                    resolve_parent(view, &entry).is_ok_and(|real| seen.insert(real));
                if is_first_visit && !was_there && state.kind != FileKind::Special {
                    let inner = entry.strip_prefix(&root).unwrap_or(&entry);
                    let path = path.components().chain(inner.components()).collect();
                    changes.push(Change { path, state });
                }
            }
        }
        changes
    }

    fn has_changed(&self, path: &Path) -> bool {
        let Some(now) = self.search.state(path) else {
            return false;
        };
        let Some(before) = self.before.get(path) else {
            return true;
        };
        match &now.kind {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::files::fake::FakeFiles;

    fn changed(files: &FakeFiles, line: &str, globs: &[&str], call: impl FnOnce()) -> Vec<String> {
        let argv: Vec<Bytes> = line.split(' ').map(Bytes::from).collect();
        let globs: Vec<Glob> = globs.iter().map(|glob| glob.parse().unwrap()).collect();
        let search = FileSearch {
            view: files,
            argv: &argv,
            cwd: Path::new("/work"),
            named: true,
            globs: &globs,
            start_folder: None,
            state_folder: Path::new("/work/state"),
        };
        let watch = FileWatch::before(search, Duration::ZERO);
        call();
        let paths = watch.changes().into_iter().map(|change| change.path);
        paths.map(|path| path.display().to_string()).collect()
    }

    #[test]
    fn only_named_files_that_changed_are_captured() {
        let files = FakeFiles::default();
        files.file("/work/same", "a").file("/work/edited", "a");
        let call = || {
            files
                .file("/work/edited", "b")
                .file("/work/new", "")
                .file("/work/unnamed", "");
        };
        assert_eq!(
            changed(&files, "get same edited --out=new", &[], call),
            ["edited", "new"]
        );
    }

    #[test]
    fn a_folder_is_captured_if_it_was_missing_or_empty() {
        let files = FakeFiles::default();
        files.folder("/work/empty").file("/work/used/old", "");
        let call = || {
            files
                .file("/work/empty/a", "")
                .file("/work/used/a", "")
                .file("/work/new/a", "");
        };
        assert_eq!(
            changed(&files, "get empty used new", &[], call),
            ["empty/a", "new", "new/a"]
        );
    }

    #[test]
    fn a_state_folder_behind_a_link_is_passed_over_too() {
        let files = FakeFiles::default();
        files.link("/work/state", "real");
        let call = || {
            files.file("/work/real/own.log", "");
        };
        assert_eq!(changed(&files, "get", &["**/*.log"], call), [""; 0]);
    }

    #[test]
    fn a_glob_finds_nothing_in_the_state_folder_or_out_of_reach() {
        let files = FakeFiles::default();
        let call = || {
            files
                .file("/work/a/b.log", "")
                .file("/work/state/c.log", "")
                .file("/var/d.log", "");
        };
        assert_eq!(
            changed(&files, "get", &["**/*.log", "/var/*.log"], call),
            ["a/b.log"]
        );
    }
}
