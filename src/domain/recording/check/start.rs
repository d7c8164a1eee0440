//! The variables and files that a test might have to start with, as the recorded run shows them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::left::{LeftFile, LeftKind};
use crate::domain::files::{
    FileKind, FileState, FileView, changed_since, entries_under, is_cache, name_within, resolve,
};
use crate::domain::isolation::{CALLERS_VARIABLES, shared_entry};
use crate::domain::recording::observed::call::{RecordedCall, RunFacts, Variables};
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{
    AT_HOME, Access, EnvSetting, FileEffect, FileSource, check_dir_name, describes_machine,
    test_path,
};
use crate::domain::text::Bytes;

const LARGEST_RESTORED: u64 = 64 << 10;
const MOST_RESTORED: usize = 20;
const MOST_HOME_FOLDERS: usize = 100;
const EXECUTABLE: u32 = 0o111;

pub struct StartSurvey<'a> {
    view: &'a dyn FileView,
    run: &'a RunFacts,
    project: &'a Path,
    /// The run changed these, or tried to.
    touched: BTreeSet<PathBuf>,
    /// Calls were made from these.
    workdirs: BTreeSet<PathBuf>,
}

/// How to undo what the recorded run did to the project.
#[derive(Default)]
pub struct ProjectChanges {
    /// These take away what it made, and put back what it removed.
    pub undone: Vec<FileEffect>,
    /// These put back the small files that it changed.
    pub restorable: Vec<FileEffect>,
    /// These take away what it changed and cannot be stored.
    pub unstorable: Vec<FileEffect>,
    /// These put back, empty, those of them that it removed, so that a test can check the removal.
    pub emptied: Vec<FileEffect>,
}

impl<'a> StartSurvey<'a> {
    /// This must come after the run.
    pub fn new(
        view: &'a dyn FileView,
        run: &'a RunFacts,
        calls: &[RecordedCall],
        project: &'a Path,
    ) -> Self {
        let mut touched = BTreeSet::new();
        match &run.activity {
            Some(script) => touched.extend(script.changed_paths().cloned()),
            None => touched.extend(
                changed_since(view, project, run.file_time)
                    .iter()
                    .map(|it| project.join(it)),
            ),
        }
        for RecordedCall { start, end } in calls {
            let Some(end) = end else { continue };
            touched.extend(
                end.notes
                    .captures
                    .iter()
                    .map(|it| PathBuf::from(it.real.path())),
            );
            touched.extend(
                end.notes
                    .uncaptured
                    .iter()
                    .map(|it| start.whole_path(&it.path)),
            );
        }
        touched.retain(|path| {
            !path
                .ancestors()
                .take_while(|up| !project.starts_with(up))
                .any(is_cache)
        });
        let workdirs = calls
            .iter()
            .map(|call| call.start.cwd.path().into())
            .collect();
        Self {
            view,
            run,
            project,
            touched,
            workdirs,
        }
    }

    /// The user's variables that a scenario may hold.
    pub fn variables(&self) -> Variables {
        let mut variables = self.run.environment.clone();
        variables.retain(|name, value| {
            let can_be_set = EnvSetting::Value(value.clone()).check(name).is_ok();
            can_be_set && !describes_machine(name) && !CALLERS_VARIABLES.contains(&name.as_str())
        });
        variables
    }

    /// The variables that name a file or folder outside the project and the home, each with its path in a
    /// test's home. With `only_written`, the run must have changed something there.
    pub fn moved_variables(&self, only_written: bool) -> BTreeMap<String, Bytes> {
        let places = &self.run.places;
        let mut moved = BTreeMap::new();
        for (name, value) in self.variables() {
            let path = value.path();
            let (Some(last_name), Ok(real)) = (path.file_name(), resolve(self.view, &path)) else {
                continue;
            };
            let mut folders = places.home.iter().chain(&places.tmpdir);
            let holds_place =
                self.project.starts_with(&real) || folders.any(|it| it.path().starts_with(&real));
            let is_own = real.starts_with(self.project) || self.is_in_home(&real);
            let is_data = |state: FileState| match state.kind {
                FileKind::File => state.mode.is_none_or(|mode| mode & EXECUTABLE == 0),
                kind => kind == FileKind::Folder,
            };
            let is_written = self.touched.iter().any(|it| it.starts_with(&real));
            let is_wanted =
                is_written || (!only_written && self.view.state(&real).is_some_and(is_data));
            if path.is_absolute()
                && is_wanted
                && !holds_place
                && !is_own
                && check_dir_name(&name).is_ok()
            {
                moved.insert(
                    name.clone(),
                    format!("{AT_HOME}{name}/{}", last_name.display()).into(),
                );
            }
        }
        moved
    }

    /// What was there outside the project, as far as a test may have it: the folders in the home, and
    /// an empty likeness of what the moved variables name.
    pub fn home_files(&self, moved: &BTreeMap<String, Bytes>) -> Vec<FileEffect> {
        let looked_at = self.run.activity.iter().flat_map(|script| &script.folders);
        let named = Vec::from_iter(
            self.variables()
                .into_values()
                .map(|value| PathBuf::from(value.path())),
        );
        let used = self
            .touched
            .iter()
            .chain(&self.workdirs)
            .chain(&named)
            .chain(looked_at);
        let is_old_folder = |path: &&Path| self.is_folder(path) && !self.is_new(path);
        let folders =
            BTreeSet::from_iter(used.filter_map(|path| path.ancestors().find(is_old_folder)));

        let in_home = folders
            .iter()
            .filter(|it| self.is_in_home(it) && !it.starts_with(self.project));
        let mut paths = Vec::from_iter(in_home.map(|folder| test_path(folder, &self.run.places)));
        paths.retain(|path| path.len() > AT_HOME.len());
        paths.truncate(MOST_HOME_FOLDERS);
        let mut empty_files = Vec::new();
        for (name, private) in moved {
            let original = self.run.environment[name].path();
            let real = resolve(self.view, &original).unwrap_or(original.into());
            paths.push(format!("{AT_HOME}{name}").into());
            for folder in folders.iter().filter(|folder| folder.starts_with(&real)) {
                let inner = name_within(&real, folder);
                paths.push(if inner.is_empty() {
                    private.clone()
                } else {
                    Bytes(bstr::join("/", [&**private, &*inner]))
                });
            }
            if self.view.state(&real).is_some() && !self.is_folder(&real) && !self.is_new(&real) {
                empty_files.push(effect(
                    private.clone(),
                    FileSource::Content(Bytes::default()),
                ));
            }
        }
        let folders = paths
            .into_iter()
            .map(|path| effect(path, FileSource::Folder));
        folders.chain(empty_files).collect()
    }

    /// Removals of what the run has left directly in a folder such as `/tmp`.
    pub fn shared_leftovers(&self) -> Vec<FileEffect> {
        let mut entries =
            BTreeSet::from_iter(self.touched.iter().filter_map(|path| shared_entry(path)));
        entries.retain(|entry| {
            let is_rewritten = self.touched.contains(entry) && !self.is_folder(entry);
            self.view.state(entry).is_some() && (self.is_new(entry) || is_rewritten)
        });
        let removal = |entry| effect(Bytes::from_os(entry), FileSource::Remove);
        entries.into_iter().map(removal).collect()
    }

    /// `before` gives the place at which a path of the project is kept as it was.
    pub fn project_changes(
        &self,
        before: &dyn Fn(&Path) -> PathBuf,
        redactor: &Redactor,
    ) -> ProjectChanges {
        let mut changes = ProjectChanges::default();
        let mut room = MOST_RESTORED;
        for path in self.changed_in_project(before) {
            let removal = effect(test_path(&path, &self.run.places), FileSource::Remove);
            let is_there = self.view.state(&path).is_some();
            if self.view.state(&before(&path)).is_none() {
                changes.undone.push(removal);
                continue;
            }
            let restored = self.restored(&path, &before(&path), redactor);
            match restored.filter(|files| files.len() <= room && !self.is_folder(&path)) {
                Some(files) => {
                    room -= files.len();
                    let list = if is_there {
                        &mut changes.restorable
                    } else {
                        &mut changes.undone
                    };
                    list.extend(files);
                }
                None => {
                    if !is_there {
                        changes.emptied.extend(self.emptied(&path, &before(&path)));
                    }
                    changes.unstorable.push(removal);
                }
            }
        }
        changes
    }

    /// A folder that was made or removed stands for its content.
    fn changed_in_project(&self, before: &dyn Fn(&Path) -> PathBuf) -> BTreeSet<PathBuf> {
        let workdir = self.run.places.workdir.last().cloned().unwrap_or_default();
        let has_changed =
            |path: &&Path| match (self.view.state(&before(path)), self.view.state(path)) {
                (Some(_), Some(now)) if now.kind == FileKind::Folder => self.is_new(path),
                (Some(_), Some(_)) => self.view.changed_at(path) >= Some(self.run.file_time),
                (was, now) => was.is_some() != now.is_some(),
            };
        let mut changed = BTreeSet::new();
        for path in self
            .touched
            .iter()
            .filter(|path| path.starts_with(self.project))
        {
            let inner = path
                .ancestors()
                .take_while(|up| !workdir.path().starts_with(up));
            changed.extend(inner.filter(has_changed).last().map(PathBuf::from));
        }
        changed
    }

    /// Gives `None` unless all of it is small, plain text that the project may hold.
    fn restored(&self, path: &Path, source: &Path, redactor: &Redactor) -> Option<Vec<FileEffect>> {
        let mut files = Vec::new();
        for (kept, state) in entries_under(self.view, source) {
            let own = PathBuf::from_iter(path.join(kept.strip_prefix(source).ok()?).components());
            if files.len() > MOST_RESTORED || self.view.is_ignored(self.project, &own) {
                return None;
            }
            let source = match state.kind {
                FileKind::Folder => FileSource::Folder,
                FileKind::File if state.length <= LARGEST_RESTORED => {
                    let content = Bytes(self.view.read(&kept).ok()?);
                    content
                        .text()
                        .filter(|_| redactor.find(&content).is_empty())?;
                    FileSource::Content(content)
                }
                _ => return None,
            };
            files.push(FileEffect {
                mode: state
                    .mode
                    .filter(|mode| state.kind == FileKind::File && mode & EXECUTABLE != 0),
                ..effect(test_path(&own, &self.run.places), source)
            });
        }
        Some(files)
    }

    /// Another checkout lacks the neighbours of an ignored file, and so may not remove it.
    fn emptied(&self, path: &Path, source: &Path) -> Option<FileEffect> {
        let empty = match self.view.state(source)?.kind {
            FileKind::File => FileSource::Content(Bytes::default()),
            FileKind::Folder => FileSource::Folder,
            FileKind::Link(_) | FileKind::Special => return None,
        };
        let is_ignored = self.view.is_ignored(self.project, path);
        (!is_ignored).then(|| effect(test_path(path, &self.run.places), empty))
    }

    /// Keeps of each mode only what the script has chosen, and not what it has from this machine.
    pub fn keep_chosen_access(&self, files: &mut [LeftFile]) {
        let has_private = files.iter().any(|file| file.access.is_private);
        let is_chosen = has_private && !self.may_inherit_privacy(files);
        for file in files {
            file.access = file.access.shared_with(Access {
                is_executable: file.is_new,
                is_private: file.is_new && is_chosen,
            });
        }
    }

    /// Git does not keep a private mode, and programs hand it on to what they make of a file.
    fn may_inherit_privacy(&self, left: &[LeftFile]) -> bool {
        let may_have_been_private = |file: &LeftFile| {
            !file.is_new && (file.access.is_private || file.kind == LeftKind::Removed)
        };
        if !self.run.makes_readable_files || left.iter().any(may_have_been_private) {
            return true;
        }
        let listing = self.view.walk(self.project, &|path| !is_cache(path));
        listing.entries.iter().any(|(_, state)| {
            let is_private = state
                .mode
                .is_some_and(|mode| Access::of_mode(mode).is_private);
            state.kind == FileKind::File && is_private && state.modified < Some(self.run.file_time)
        })
    }

    /// Those of the contents that a file of the project has, which the run did not change.
    pub fn copies<'c>(&self, contents: &[&'c Bytes]) -> Vec<&'c Bytes> {
        let mut by_length = BTreeMap::<u64, Vec<&Bytes>>::new();
        for content in contents.iter().filter(|content| !content.is_empty()) {
            by_length
                .entry(content.len() as u64)
                .or_default()
                .push(content);
        }
        // A fixture has what a tool printed.
        let is_source = |path: &Path| {
            !by_length.is_empty()
                && !is_cache(path)
                && path.extension().is_none_or(|it| it != "fixtures")
        };
        let mut copies = Vec::new();
        for (path, state) in self.view.walk(self.project, &is_source).entries {
            if let Some(alike) = by_length.get(&state.length)
                && state.kind == FileKind::File
                && self.view.changed_at(&path).unwrap_or(Duration::MAX) < self.run.file_time
                && let Ok(content) = self.view.read(&path)
            {
                copies.extend(alike.iter().filter(|it| it.0 == content));
            }
        }
        copies
    }

    pub fn is_in_project(&self, path: &Path) -> bool {
        path.starts_with(self.project)
    }

    fn is_in_home(&self, path: &Path) -> bool {
        self.run
            .places
            .home
            .iter()
            .any(|home| path.starts_with(home.path()))
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.view
            .state(path)
            .is_some_and(|it| it.kind == FileKind::Folder)
    }

    fn is_new(&self, path: &Path) -> bool {
        self.view.made_at(path) >= Some(self.run.file_time)
    }
}

fn effect(path: Bytes, source: FileSource) -> FileEffect {
    FileEffect {
        path,
        source,
        mode: None,
    }
}
