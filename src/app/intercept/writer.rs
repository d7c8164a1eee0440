//! Changes files, confined to the places that the call points at.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::domain::files::{Confinement, FileKind, FileView, OutOfReach, TooManyLinks, resolve};
use crate::domain::scenario::{FileEffect, FileSource};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::{Backups, FileContent, Workspace};

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("files: a path is empty once its template is filled in")]
    EmptyPath,
    #[error("refusing to write {0}: {1}")]
    Refused(Bytes, OutOfReach),
    #[error("cannot write {0}: {1}")]
    Failed(Bytes, EntryError),
    #[error("refusing to remove {0}: {1}")]
    RemovalRefused(Bytes, OutOfReach),
    #[error("cannot remove {0}: {1}")]
    NotRemoved(Bytes, EntryError),
}

#[derive(Debug, thiserror::Error)]
pub enum EntryError {
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error(transparent)]
    OutOfReach(#[from] OutOfReach),
    #[error(transparent)]
    Links(#[from] TooManyLinks),
    #[error("{} is not a regular file", .0.display())]
    NotRegular(PathBuf),
    #[error("it is the fixture itself")]
    OntoItself,
}

pub struct Writer<'a> {
    workspace: &'a dyn Workspace,
    cwd: &'a Path,
    confinement: Confinement<'a>,
    folder_modes: Vec<(PathBuf, u32)>,
    backups: Option<&'a dyn Backups>,
    /// What was made by this time is the user's.
    began: Duration,
}

impl<'a> Writer<'a> {
    pub fn new(workspace: &'a dyn Workspace, confinement: Confinement<'a>, cwd: &'a Path) -> Self {
        Self {
            workspace,
            cwd,
            confinement,
            folder_modes: Vec::new(),
            backups: None,
            began: Duration::ZERO,
        }
    }

    /// From now on, what was made by the time `began` is copied before it is replaced.
    pub fn keep_in(&mut self, backups: &'a dyn Backups, began: Duration) {
        (self.backups, self.began) = (Some(backups), began);
    }

    /// The backups that are to get what is at a path, if losing that would be a loss.
    fn backups_for(&self, path: &Path) -> Option<&dyn Backups> {
        let backups = self.backups?;
        let state = self.workspace.state(path)?;
        let is_empty = state.kind == FileKind::File && state.length == 0;
        let made_at = self.workspace.made_at(path);
        let is_new = made_at.is_some_and(|time| time > self.began);
        (!is_empty && !is_new && state.kind != FileKind::Special).then_some(backups)
    }

    fn replace_file(
        &self,
        path: &Path,
        content: FileContent,
        mode: Option<u32>,
    ) -> Result<(), AdapterError> {
        let Some(backups) = self.backups_for(path) else {
            return self.workspace.write_file(path, content, mode);
        };
        let view: &dyn FileView = self.workspace;
        let mut new = Vec::new();
        match content {
            FileContent::Bytes(bytes) => new.extend(bytes),
            FileContent::CopyOf(source) => new = view.read(source)?,
            FileContent::Stream(source) => drop(source.read_to_end(&mut new)?),
        }
        let has_same_length = view
            .state(path)
            .is_some_and(|old| old.length == new.len() as u64);
        if !has_same_length || view.read(path)? != new {
            backups.keep(path)?;
        }
        self.workspace
            .write_file(path, FileContent::Bytes(&new), mode)
    }

    /// The modes of folders come last, since a read-only folder takes no files.
    pub fn finish(self) -> Result<(), AdapterError> {
        for (folder, mode) in self.folder_modes.iter().rev() {
            self.workspace.set_mode(folder, *mode)?;
        }
        Ok(())
    }

    pub fn check(&self, file: &FileEffect) -> Result<(), WriteError> {
        if file.path.is_empty() {
            return Err(WriteError::EmptyPath);
        }
        if file.source == FileSource::Remove {
            let reached = self.confinement.removable(&file.path.path());
            return reached
                .map(drop)
                .map_err(|error| WriteError::RemovalRefused(file.path.clone(), error));
        }
        let reached = match file.source {
            FileSource::Link(_) => self.confinement.entry(&file.path.path()),
            _ => self.confinement.destination(&file.path.path()),
        };
        match reached {
            Ok(_) => Ok(()),
            Err(error) => Err(WriteError::Refused(file.path.clone(), error)),
        }
    }

    pub fn file(
        &self,
        path: &Path,
        content: FileContent,
        mode: Option<u32>,
    ) -> Result<(), EntryError> {
        let resolved = self.confinement.destination(path)?;
        let unresolved = self.cwd.join(path);
        // A device or a pipe, such as /dev/stdout, may have no resolved name, and its mode is not ours to set.
        if self.workspace.is_special(&unresolved) {
            self.workspace.write_special(&unresolved, content)?;
        } else {
            self.replace_file(&resolved, content, mode)?;
        }
        Ok(())
    }

    pub fn link(&self, path: &Path, target: &Path) -> Result<(), EntryError> {
        let entry = self.confinement.entry(path)?;
        let old = self.workspace.state(&entry).map(|state| state.kind);
        if old != Some(FileKind::Link(target.into()))
            && let Some(backups) = self.backups_for(&entry)
        {
            backups.keep(&entry)?;
        }
        Ok(self.workspace.make_link(&entry, target)?)
    }

    pub fn folder(&mut self, path: &Path, mode: Option<u32>) -> Result<(), EntryError> {
        let resolved = self.confinement.destination(path)?;
        self.workspace.make_folder(&resolved)?;
        if let Some(mode) = mode {
            self.folder_modes.push((resolved, mode));
        }
        Ok(())
    }

    pub fn remove(&mut self, path: &Path) -> Result<(), EntryError> {
        let entry = self.confinement.removable(path)?;
        // An argument such as /dev/null puts a device in reach for writing, not for this.
        if entry.starts_with("/dev") && !entry.starts_with("/dev/shm") {
            return Err(EntryError::NotRegular(entry));
        }
        self.folder_modes
            .retain(|(folder, _)| !folder.starts_with(&entry));
        if let Some(backups) = self.backups_for(&entry) {
            backups.keep(&entry)?;
        }
        Ok(self.workspace.remove(&entry)?)
    }

    /// Copies a file or a folder with its modes. `top_mode` overrides that of the top.
    pub fn copy(
        &mut self,
        source: &Path,
        destination: &Path,
        top_mode: Option<u32>,
    ) -> Result<(), EntryError> {
        let view: &dyn FileView = self.workspace;
        let source = resolve(view, source)?;
        // All is listed first, in case the destination lies inside the source.
        let listing = view.walk(&source, &|_| true);
        if let Some(error) = listing.error {
            return Err(error.into());
        }
        if listing.entries.is_empty() {
            return Err(EntryError::NotRegular(source));
        }
        for (from, state) in listing.entries {
            let (to, mode) = match from.strip_prefix(&source) {
                Ok(inner) if from != source => (destination.join(inner), state.mode),
                _ => (destination.into(), top_mode.or(state.mode)),
            };
            match state.kind {
                FileKind::Link(target) => self.link(&to, &target)?,
                FileKind::Folder => self.folder(&to, mode)?,
                FileKind::Special => return Err(EntryError::NotRegular(from)),
                FileKind::File if self.confinement.destination(&to)? == from => {
                    return Err(EntryError::OntoItself);
                }
                FileKind::File => self.file(&to, FileContent::CopyOf(&from), mode)?,
            }
        }
        Ok(())
    }
}
