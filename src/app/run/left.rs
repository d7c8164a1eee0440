//! Finds what a run has changed in its project and its private home.
//!
//! The barrier tells where to look, and the source of the copy what was there, so the work does not
//! grow with the project.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::isolation::Isolation;
use super::plan::RunPlan;
use crate::app::services::Services;
use crate::domain::files::{Entries, FileKind, LeftEntry, entries_under, is_cache, left_behind};
use crate::domain::scenario::project_root;
use crate::ports::Ended;

impl RunPlan<'_> {
    /// What [`Self::left_behind`] could not find out afterwards. It must come before the run.
    pub fn entries_at_start(&self, there: &Services) -> Entries {
        if self.isolation.is_none() {
            return entries_of_project(there);
        }
        let mut entries = Entries::new();
        for path in &self.start_paths {
            entries.extend(entries_under(there.files, path));
            for folder in path.ancestors().skip(1) {
                entries.extend(there.files.state(folder).map(|it| (folder.into(), it)));
            }
        }
        entries
    }

    pub fn left_behind(
        &self,
        there: &Services,
        at_start: &Entries,
        ended: &Ended,
    ) -> Vec<LeftEntry> {
        let Some(isolation) = self.isolation else {
            return left_behind(at_start, &entries_of_project(there), &BTreeSet::new());
        };
        let layout = isolation.sandbox.layout();
        let own = [layout.copy_of(&layout.originals[0].path()), layout.home()];
        let logged = ended.barrier.as_ref().and_then(|log| log.changes());
        let written = BTreeSet::from_iter(logged.iter().flatten().cloned());
        let (mut before, mut after) = (Entries::new(), Entries::new());
        for root in logged.unwrap_or(own.to_vec()) {
            let inner = own.iter().find_map(|top| root.strip_prefix(top).ok());
            if inner.is_none_or(|inner| inner.ancestors().any(is_cache)) {
                continue;
            }
            after.extend(entries_under(there.files, &root));
            before.extend(self.copied_entries(there, isolation, &root));
            let known = at_start.iter().filter(|(path, _)| path.starts_with(&root));
            before.extend(known.map(|(path, state)| (path.clone(), state.clone())));
        }
        let mut left = left_behind(&before, &after, &written);
        let is_shared = |path: &Path| self.shared_paths.iter().any(|it| path.starts_with(it));
        left.retain(|entry| !is_shared(&entry.path) && !own.contains(&entry.path));
        left
    }

    /// What a fresh copy has at and under a path, apart from what `run.files` decides.
    fn copied_entries(&self, there: &Services, isolation: &Isolation, root: &Path) -> Entries {
        let mut entries = Entries::new();
        let Some(original) = isolation.sandbox.layout().original_of(root) else {
            return entries;
        };
        let source = isolation.sandbox.source_of(&original);
        for (path, mut state) in entries_under(there.files, &source) {
            let inner = path.strip_prefix(&source).unwrap_or(&path);
            let path = PathBuf::from_iter(root.components().chain(inner.components()));
            if let FileKind::Link(target) = &mut state.kind {
                *target = isolation.relocate_path(target);
            }
            if !self.start_paths.iter().any(|own| path.starts_with(own)) {
                entries.insert(path, state);
            }
        }
        entries
    }
}

fn entries_of_project(there: &Services) -> Entries {
    let root = project_root(&there.places, there.files).unwrap_or_default();
    entries_under(there.files, &root.path())
}
