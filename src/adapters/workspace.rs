//! Writes a response's files, confined to the places that the call points at.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use walkdir::WalkDir;

use super::fixtures::FixtureFolder;
use super::os;
use crate::domain::replay::Call;
use crate::domain::scenario::{FileEffect, FileSource};
use crate::domain::text::Bytes;
use crate::ports::Workspace;

const MOST_LINKS: u32 = 40;

/// The texts in a call that may be paths: each argument, and what follows an `=` in it.
pub fn named_paths(argv: &[Bytes]) -> impl Iterator<Item = Bytes> {
    let tails = |argument: &Bytes| {
        argument
            .find_iter("=")
            .take(4)
            .map(|at| argument[at + 1..].into())
            .collect::<Vec<_>>()
    };
    let texts = argv
        .iter()
        .skip(1)
        .flat_map(move |argument| [argument.clone()].into_iter().chain(tails(argument)));
    texts.filter(|text| !text.is_empty() && text.len() < 4096)
}

/// Follows `..` and links as the system would, through parts that do not exist yet too.
pub fn resolve(base: &Path, path: &Path) -> io::Result<PathBuf> {
    fn walk(mut at: PathBuf, path: &Path, links: &mut u32) -> io::Result<PathBuf> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(at.pop()),
                Component::Prefix(_) | Component::RootDir => at.push(part),
                Component::Normal(name) => match fs::read_link(at.join(name)) {
                    Ok(_) if *links == MOST_LINKS => {
                        return Err(io::Error::other("too many levels of links"));
                    }
                    Ok(target) => {
                        *links += 1;
                        at = walk(at, &target, links)?;
                    }
                    Err(_) => at.push(name),
                },
            }
        }
        Ok(at)
    }
    walk(PathBuf::new(), &base.join(path), &mut 0)
}

pub struct Confinement {
    cwd: PathBuf,
    roots: Vec<PathBuf>,
}

impl Confinement {
    pub fn of(argv: &[Bytes], cwd: &Path) -> Self {
        let named = named_paths(argv).chain([".".into()]);
        Self {
            cwd: cwd.into(),
            roots: named
                .filter_map(|path| resolve(cwd, &path.path()).ok())
                .collect(),
        }
    }

    /// Where a write to `path` would land. A link that is itself being replaced is not followed.
    pub fn check(&self, path: &Path, follow: bool) -> Result<PathBuf> {
        let resolved = match path.parent().zip(path.file_name()) {
            Some((parent, name)) if !follow => resolve(&self.cwd, parent)?.join(name),
            _ => resolve(&self.cwd, path)?,
        };
        ensure!(
            self.roots.iter().any(|root| resolved.starts_with(root)),
            "it resolves to {}, which is neither under the working directory nor under a path in the arguments",
            resolved.display()
        );
        Ok(resolved)
    }
}

pub struct DiskWorkspace(pub FixtureFolder);

impl Workspace for DiskWorkspace {
    fn write(&self, call: &Call, files: &[FileEffect]) -> Result<()> {
        let mut writer = Writer {
            confinement: Confinement::of(&call.argv, &call.cwd.path()),
            folder_modes: Vec::new(),
        };
        let check = |file: &FileEffect| {
            ensure!(
                !file.path.is_empty(),
                "files: a path is empty once its template is filled in"
            );
            let follow = !matches!(file.source, FileSource::Link(_));
            writer
                .confinement
                .check(&file.path.path(), follow)
                .with_context(|| format!("refusing to write {}", file.path))
        };
        // Checked before anything is written, and again for each entry, since a new link can redirect a later one.
        files.iter().try_for_each(|file| check(file).map(drop))?;
        for FileEffect { path, source, mode } in files {
            let destination = path.path();
            let written = match source {
                FileSource::Content(content) => {
                    writer.file(&destination, *mode, |file| file.write_all(content))
                }
                FileSource::Link(target) => writer.link(&destination, &target.path()),
                FileSource::Folder => writer.folder(&destination, *mode),
                FileSource::From(fixture) => {
                    writer.tree(&self.0.resolve(fixture), &destination, *mode)
                }
            };
            written.with_context(|| format!("cannot write {path}"))?;
        }
        // Last, since a read-only folder takes no files.
        writer
            .folder_modes
            .iter()
            .rev()
            .try_for_each(|(folder, mode)| Ok(os::set_mode(folder, *mode)?))
    }
}

struct Writer {
    confinement: Confinement,
    folder_modes: Vec<(PathBuf, u32)>,
}

impl Writer {
    fn prepare(&self, path: &Path, follow: bool) -> Result<PathBuf> {
        let resolved = self.confinement.check(path, follow)?;
        resolved.parent().map_or(Ok(()), fs::create_dir_all)?;
        Ok(resolved)
    }

    fn file(
        &self,
        path: &Path,
        mode: Option<u32>,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<()> {
        let resolved = self.prepare(path, true)?;
        // A device or a pipe, such as /dev/stdout, may have no resolved name, and its mode is not ours to set.
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            return Ok(fill(&mut File::options().write(true).open(path)?)?);
        }
        let mut file = File::create(&resolved).or_else(|error| match error.kind() {
            ErrorKind::PermissionDenied if fs::remove_file(&resolved).is_ok() => {
                File::create(&resolved)
            }
            _ => Err(error),
        })?;
        mode.map_or(Ok(()), |mode| os::set_mode(&resolved, mode))?;
        Ok(fill(&mut file)?)
    }

    fn link(&self, path: &Path, target: &Path) -> Result<()> {
        let resolved = self.prepare(path, false)?;
        if resolved.symlink_metadata().is_ok() {
            fs::remove_file(&resolved)?;
        }
        Ok(os::symlink(target, &resolved)?)
    }

    fn folder(&mut self, path: &Path, mode: Option<u32>) -> Result<()> {
        let resolved = self.confinement.check(path, true)?;
        fs::create_dir_all(&resolved)?;
        self.folder_modes.extend(mode.map(|mode| (resolved, mode)));
        Ok(())
    }

    /// Copies a file or a folder with its modes. `mode` overrides that of the top.
    fn tree(&mut self, source: &Path, destination: &Path, mode: Option<u32>) -> Result<()> {
        // Listed first, in case the destination lies inside the source.
        let entries = WalkDir::new(source)
            .sort_by_file_name()
            .into_iter()
            .collect::<Result<Vec<_>, _>>()?;
        for entry in entries {
            let from = entry.path();
            let (to, metadata, mode) = match entry.depth() {
                0 => (destination.into(), fs::metadata(from)?, mode),
                _ => (
                    destination.join(from.strip_prefix(source)?),
                    entry.metadata()?,
                    None,
                ),
            };
            let mode = mode.or(os::mode_of(&metadata));
            if metadata.is_symlink() {
                self.link(&to, &fs::read_link(from)?)?;
            } else if metadata.is_dir() {
                self.folder(&to, mode)?;
            } else {
                ensure!(
                    metadata.is_file(),
                    "{} is not a regular file",
                    from.display()
                );
                ensure!(
                    fs::canonicalize(&to).ok() != Some(fs::canonicalize(from)?),
                    "it is the fixture itself"
                );
                self.file(&to, mode, |file| {
                    io::copy(&mut File::open(from)?, file).map(drop)
                })?;
            }
        }
        Ok(())
    }
}
