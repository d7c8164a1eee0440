//! Carries out `run.files`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::isolation::Isolation;
use crate::app::intercept::{Writer, apply_files};
use crate::app::services::Services;
use crate::app::session::verify::replaced_warning;
use crate::domain::files::{Confinement, resolve, resolve_parent};
use crate::domain::isolation::{SHARED_FOLDERS, shared_entry};
use crate::domain::pattern::{Variables, given_text};
use crate::domain::scenario::{
    AT_HOME, FileEffect, FileSource, Template, project_root, with_home_variable,
};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::Backups;

pub struct StartFiles {
    files: Vec<FileEffect>,
    /// A run in place loses nothing that the files replace.
    backups: Option<Box<dyn Backups>>,
}

impl StartFiles {
    /// Real tools get the real home as it is. `filled` gives the text that a path stands for.
    pub fn of(
        written: &[FileEffect],
        variables: &Variables,
        has_real_tools: bool,
        filled: &dyn Fn(&Bytes) -> Bytes,
    ) -> Self {
        let mut files = Vec::new();
        for file in written {
            if has_real_tools && file.path.starts_with(AT_HOME.as_bytes()) {
                continue;
            }
            let source = match &file.source {
                FileSource::Content(text) if variables.meta.template != Template::None => {
                    FileSource::Content(given_text(text, variables))
                }
                FileSource::Link(target) => FileSource::Link(filled(&with_home_variable(target))),
                other => other.clone(),
            };
            files.push(FileEffect {
                path: filled(&with_home_variable(&file.path)),
                source,
                mode: file.mode,
            });
        }
        Self {
            files,
            backups: None,
        }
    }

    /// Gives the entries of the shared folders that are the test's from now on.
    pub fn write(
        &mut self,
        there: &Services,
        isolation: Option<&Isolation>,
        allowed: &[PathBuf],
        variables: &Variables,
    ) -> Result<BTreeSet<PathBuf>, AdapterError> {
        let workdir = there.places.workdir.first().cloned().unwrap_or_default();
        let workdir = workdir.path();
        let mut claimed = BTreeSet::new();
        let mut roots = Vec::from(allowed);
        if let Some(isolation) = isolation {
            claimed = self.prepare_sandbox(there, isolation, &workdir)?;
            roots.extend(isolation.sandbox.layout().private_folders());
            roots.extend(claimed.iter().cloned());
        } else if !self.files.is_empty() {
            self.backups = Some(there.sessions.backups());
            let places = &there.places;
            let own = project_root(places, there.files);
            let own = own.iter().chain(&places.home).chain(&places.tmpdir);
            roots.extend(own.map(|folder| folder.path().into()));
            roots.extend(SHARED_FOLDERS.map(PathBuf::from));
        }

        let confinement = Confinement::within(there.files, &workdir, roots);
        for FileEffect { path, .. } in &self.files {
            if confinement.entry(&path.path()).is_err() {
                return Err(AdapterError::new(format!(
                    "run.files: {path} is not in the project, the test's home or an entry of its own in a temporary folder"
                )));
            }
        }
        let mut writer = Writer::new(there.workspace, confinement, &workdir);
        if let Some(backups) = &self.backups {
            writer.keep_in(&**backups, Duration::MAX);
        }
        let render = |text: &[u8]| Ok(given_text(text, variables));
        apply_files(writer, &self.files, there.fixtures, &render)
            .map_err(|error| AdapterError::new(format!("run.files: {error}")))?;
        Ok(claimed)
    }

    fn prepare_sandbox(
        &self,
        there: &Services,
        isolation: &Isolation,
        workdir: &Path,
    ) -> Result<BTreeSet<PathBuf>, AdapterError> {
        let (sandbox, view) = (&isolation.sandbox, there.files);
        let mut entries = BTreeSet::new();
        let mut named = BTreeSet::new();
        for file in &self.files {
            let path = workdir.join(file.path.path());
            let place = || {
                let place = match file.source {
                    FileSource::Remove | FileSource::Link(_) => resolve_parent(view, &path),
                    _ => resolve(view, &path),
                };
                place.map_err(AdapterError::new)
            };
            if sandbox.layout().is_copied(&place()?) {
                sandbox.copy_in(&place()?)?;
            }
            sandbox.note_changes(Some(vec![place()?]));
            let place = resolve_parent(view, &path).map_err(AdapterError::new)?;
            let is_private = place.starts_with(sandbox.layout().base.path());
            if let Some(entry) = shared_entry(&place).filter(|_| !is_private) {
                if entry == place {
                    named.insert(entry.clone());
                }
                entries.insert(entry);
            }
        }
        sandbox.claim(&(&entries | &isolation.awaited), &named)?;
        // An entry that is still there is the user's.
        entries.retain(|entry| view.state(entry).is_none());
        Ok(entries)
    }

    pub fn paths(&self, there: &Services) -> Vec<PathBuf> {
        let workdir = there.places.workdir.first().cloned().unwrap_or_default();
        let whole = |file: &FileEffect| workdir.path().join(file.path.path());
        let paths = self.files.iter().map(whole);
        Vec::from_iter(paths.flat_map(|path| resolve_parent(there.files, &path)))
    }

    pub fn warning(&self) -> Option<String> {
        replaced_warning("run.files", self.backups.as_deref()?, |_| true)
    }

    pub fn finish(self) {
        if let Some(backups) = self.backups {
            backups.put_back();
        }
    }
}
