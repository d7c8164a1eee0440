//! Changes files, confined to the places that the call points at.

use std::path::{Path, PathBuf};

use crate::domain::files::{Confinement, FileKind, FileView, OutOfReach, TooManyLinks, resolve};
use crate::domain::replay::Call;
use crate::domain::scenario::{FileEffect, FileSource};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::{FileContent, Workspace};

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
}

impl<'a> Writer<'a> {
    pub fn new(workspace: &'a dyn Workspace, call: &Call, cwd: &'a Path) -> Self {
        Self {
            workspace,
            cwd,
            confinement: Confinement::of(workspace, &call.argv, cwd),
            folder_modes: Vec::new(),
        }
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
            self.workspace.write_file(&resolved, content, mode)?;
        }
        Ok(())
    }

    pub fn link(&self, path: &Path, target: &Path) -> Result<(), EntryError> {
        Ok(self
            .workspace
            .make_link(&self.confinement.entry(path)?, target)?)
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
        if let Some(fault) = listing.fault {
            return Err(fault.into());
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
