//! Writes the files of a reply, confined to the places that the call points at.

use std::path::{Path, PathBuf};

use crate::domain::files::{Confinement, FileKind, FileView, OutOfReach, TooManyLinks, resolve};
use crate::domain::replay::Call;
use crate::domain::scenario::{FileEffect, FileSource, Fixtures};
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
    #[error(transparent)]
    Mode(#[from] AdapterError),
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

pub fn write_files(
    workspace: &dyn Workspace,
    fixtures: &dyn Fixtures,
    call: &Call,
    files: &[FileEffect],
) -> Result<(), WriteError> {
    let cwd = call.cwd.path();
    let mut writer = Writer {
        workspace,
        cwd: &cwd,
        confinement: Confinement::of(workspace, &call.argv, &cwd),
        folder_modes: Vec::new(),
    };
    // All are checked before any is written, and each again, since a new link can redirect a later one.
    for file in files {
        writer.check(file)?;
    }
    for FileEffect { path, source, mode } in files {
        let destination = path.path();
        let written = match source {
            FileSource::Content(content) => {
                writer.file(&destination, FileContent::Bytes(content), *mode)
            }
            FileSource::Link(target) => writer.link(&destination, &target.path()),
            FileSource::Folder => writer.folder(&destination, *mode),
            FileSource::From(fixture) => {
                writer.tree(&fixtures.resolve(fixture), &destination, *mode)
            }
        };
        written.map_err(|error| WriteError::Failed(path.clone(), error))?;
    }
    // These come last, since a read-only folder takes no files.
    for (folder, mode) in writer.folder_modes.iter().rev() {
        workspace.set_mode(folder, *mode)?;
    }
    Ok(())
}

struct Writer<'a> {
    workspace: &'a dyn Workspace,
    cwd: &'a Path,
    confinement: Confinement<'a>,
    folder_modes: Vec<(PathBuf, u32)>,
}

impl Writer<'_> {
    fn check(&self, file: &FileEffect) -> Result<(), WriteError> {
        if file.path.is_empty() {
            return Err(WriteError::EmptyPath);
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

    fn file(&self, path: &Path, content: FileContent, mode: Option<u32>) -> Result<(), EntryError> {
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

    fn link(&self, path: &Path, target: &Path) -> Result<(), EntryError> {
        Ok(self
            .workspace
            .make_link(&self.confinement.entry(path)?, target)?)
    }

    fn folder(&mut self, path: &Path, mode: Option<u32>) -> Result<(), EntryError> {
        let resolved = self.confinement.destination(path)?;
        self.workspace.make_folder(&resolved)?;
        if let Some(mode) = mode {
            self.folder_modes.push((resolved, mode));
        }
        Ok(())
    }

    /// Copies a file or a folder with its modes. `top_mode` overrides that of the top.
    fn tree(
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
