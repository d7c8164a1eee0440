//! Carries out the `files` of a reply.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use super::context::CallPorts;
use super::error::ReplyError;
use super::render::Rendering;
use super::writer::{WriteError, Writer};
use crate::domain::replay::Call;
use crate::domain::scenario::{FileEffect, FileSource, TreeEntry, TreeFile, TreeKind};
use crate::domain::text::Bytes;
use crate::ports::FileContent;

pub fn write_files(
    rendering: &Rendering,
    call: &Call,
    templates: &[FileEffect],
) -> Result<(), ReplyError> {
    let rendered = templates.iter().map(|file| rendering.file(file));
    let files = &rendered.collect::<Result<Vec<_>, _>>()?;
    let CallPorts {
        workspace,
        fixtures,
        ..
    } = rendering.context.ports;
    let cwd = call.cwd.path();
    let mut writer = Writer::new(workspace, call, &cwd);
    // All are checked before any is written, and each again, since a new link can redirect a later one.
    let mut removed = HashSet::new();
    for file in files {
        // A link that is removed first leads nowhere by the time that its path is written.
        if !removed.contains(&file.path) {
            writer.check(file)?;
        }
        if file.source == FileSource::Remove {
            removed.insert(&file.path);
        }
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
                writer.copy(&fixtures.resolve(fixture), &destination, *mode)
            }
            FileSource::Tree(fixture) => {
                let made = writer.folder(&destination, *mode);
                if made.is_ok() {
                    write_tree(&mut writer, rendering, fixture, &destination)?;
                }
                made
            }
            FileSource::Remove => {
                let removed = writer.remove(&destination);
                removed.map_err(|error| WriteError::NotRemoved(path.clone(), error))?;
                continue;
            }
        };
        written.map_err(|error| WriteError::Failed(path.clone(), error))?;
    }
    Ok(writer.finish()?)
}

/// Each entry is confined like any other write.
fn write_tree(
    writer: &mut Writer,
    rendering: &Rendering,
    fixture: &Bytes,
    folder: &Path,
) -> Result<(), ReplyError> {
    let unreadable = |error: io::Error| ReplyError::Fixture(fixture.clone(), error);
    let mut tree = TreeFile::new(fixture, rendering.context.ports.fixtures.open(fixture)?);
    while let Some(TreeEntry { path, kind, mode }) = tree.next_entry().map_err(unreadable)? {
        let path = folder.join(rendering.always(&path)?.path());
        let written = match kind {
            TreeKind::File => writer.file(&path, FileContent::Stream(&mut tree), mode),
            TreeKind::Template => {
                let content = rendering.always(&tree.content().map_err(unreadable)?)?;
                writer.file(&path, FileContent::Bytes(&content), mode)
            }
            TreeKind::Folder => writer.folder(&path, mode),
            TreeKind::Link(target) => writer.link(&path, &rendering.always(&target)?.path()),
        };
        written.map_err(|error| WriteError::Failed(Bytes::from_os(path), error))?;
    }
    Ok(())
}
