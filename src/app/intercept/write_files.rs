//! Carries out the `files` of a reply.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use super::error::ReplyError;
use super::render::Rendering;
use super::writer::{WriteError, Writer};
use crate::domain::files::Confinement;
use crate::domain::replay::Call;
use crate::domain::scenario::{FileEffect, FileSource, Fixtures, TreeEntry, TreeFile, TreeKind};
use crate::domain::text::Bytes;
use crate::ports::FileContent;

pub fn write_files(
    rendering: &Rendering,
    call: &Call,
    templates: &[FileEffect],
) -> Result<(), ReplyError> {
    let rendered = templates.iter().map(|file| rendering.file(file));
    let files = rendered.collect::<Result<Vec<_>, _>>()?;
    let ports = rendering.context.ports;
    let cwd = call.cwd.path();
    let backups = ports.session.backups();
    let confinement = Confinement::of(ports.workspace, &call.argv, &cwd);
    let mut writer = Writer::new(ports.workspace, confinement, &cwd);
    if let Some(backups) = &backups {
        writer.keep_in(&**backups, ports.session.info().baseline.began);
    }
    let render = |text: &[u8]| rendering.always(text);
    apply_files(writer, &files, ports.fixtures, &render)
}

/// Fills in a template of a tree.
type Render<'a> = &'a dyn Fn(&[u8]) -> Result<Bytes, ReplyError>;

/// The templates of `files` themselves have been filled in.
pub fn apply_files(
    mut writer: Writer,
    files: &[FileEffect],
    fixtures: &dyn Fixtures,
    render: Render,
) -> Result<(), ReplyError> {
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
                    write_tree(&mut writer, fixtures, render, fixture, &destination)?;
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
    fixtures: &dyn Fixtures,
    render: Render,
    fixture: &Bytes,
    folder: &Path,
) -> Result<(), ReplyError> {
    let unreadable = |error: io::Error| ReplyError::Fixture(fixture.clone(), error);
    let mut tree = TreeFile::new(fixture, fixtures.open(fixture)?);
    while let Some(TreeEntry { path, kind, mode }) = tree.next_entry().map_err(unreadable)? {
        let path = folder.join(render(&path)?.path());
        let written = match kind {
            TreeKind::File => writer.file(&path, FileContent::Stream(&mut tree), mode),
            TreeKind::Template => {
                let content = render(&tree.content().map_err(unreadable)?)?;
                writer.file(&path, FileContent::Bytes(&content), mode)
            }
            TreeKind::Folder => writer.folder(&path, mode),
            TreeKind::Link(target) => writer.link(&path, &render(&target)?.path()),
        };
        written.map_err(|error| WriteError::Failed(Bytes::from_os(path), error))?;
    }
    Ok(())
}
