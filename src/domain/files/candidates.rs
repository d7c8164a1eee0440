//! The paths at which a recorder looks for the effects of a call.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::path_glob::{Fit, PathGlob};
use super::paths::{named_paths, resolve, resolve_parent};
use super::view::{FileKind, FileState, FileView};
use crate::domain::text::{Bytes, Glob};

/// Why a path was looked at. With neither reason, it was found in the working folder.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Sought {
    pub is_named: bool,
    pub is_matched: bool,
}

/// Where to look for the files of one call.
pub struct FileSearch<'a> {
    pub view: &'a dyn FileView,
    pub argv: &'a [Bytes],
    pub cwd: &'a Path,
    /// Look at the paths that the arguments name.
    pub named: bool,
    /// With this time, whatever changes under the working folder from then on is found too.
    pub began: Option<Duration>,
    pub globs: &'a [Glob],
    /// A glob may be meant from where the recording began, or from where the call was made.
    pub start_folder: Option<PathBuf>,
    /// This folder is ours, and never part of a recording.
    pub state_folder: &'a Path,
    /// Nor is this file, or its fixtures.
    pub scenario: PathBuf,
    /// Nor is the results database, or the journal that is beside it during a commit.
    pub results: Option<PathBuf>,
}

impl FileSearch<'_> {
    pub(super) fn state(&self, path: &Path) -> Option<FileState> {
        self.view.state(&self.cwd.join(path))
    }

    pub(super) fn is_empty_folder(&self, path: &Path, state: &FileState) -> bool {
        state.kind == FileKind::Folder
            && self
                .view
                .names_in(&self.cwd.join(path))
                .is_ok_and(|names| names.is_empty())
    }

    /// The resolved paths that belong to the recorder.
    pub(super) fn own_paths(&self) -> Vec<PathBuf> {
        let fixtures = self.scenario.with_added_extension("fixtures");
        let files = [&self.scenario, &fixtures].map(|path| resolve_parent(self.view, path));
        let all = files
            .into_iter()
            .chain([resolve(self.view, self.state_folder)]);
        let mut paths = Vec::from_iter(all.flatten());
        if let Some(Ok(database)) = self.results.as_ref().map(|file| resolve(self.view, file)) {
            let mut journal = database.clone().into_os_string();
            journal.push("-journal");
            paths.extend([database, journal.into()]);
        }
        paths
    }

    /// A folder comes before its content.
    pub(super) fn candidates(&self) -> BTreeMap<PathBuf, Sought> {
        let mut paths = BTreeMap::<_, Sought>::new();
        if self.named {
            for path in self.named_candidates() {
                paths.entry(path).or_default().is_named = true;
            }
        }
        for glob in self.globs.iter().map(PathGlob::new) {
            for folder in [self.cwd].into_iter().chain(self.start_folder.as_deref()) {
                for path in self.matches_from(folder, &glob) {
                    paths.entry(path).or_default().is_matched = true;
                }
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
