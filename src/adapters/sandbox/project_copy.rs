//! The copy of a project in a sandbox's mirror: making it, and undoing changes to it.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::git;
use super::survey::{Survey, is_left_out, large_files_under};
use crate::adapters::files::copies::{Existing, copy_file, copy_time, copy_tree, remove_tree};
use crate::adapters::files::disk::Disk;
use crate::adapters::os;
use crate::domain::isolation::{Layout, Relocation};
use crate::domain::text::Bytes;

const OWNER_WRITES: u32 = 0o200;
const OWNER_HAS_ALL: u32 = 0o700;

pub struct ProjectCopy {
    pub layout: Layout,
    /// The originals that have a link in their place.
    links: BTreeSet<PathBuf>,
    /// The whole checkout is read-only, which its copy must not be.
    is_read_only: bool,
    /// A second mirror, which no test touches. Where there is one, it is the source of the first.
    frozen: Option<PathBuf>,
}

impl ProjectCopy {
    /// The mirror itself is made by the first [`Self::restore`].
    pub fn plan(survey: Survey, sandbox: &Path, state: &Path, is_frozen: bool) -> Result<Self> {
        let root = fs::metadata(&survey.originals[0])?;
        let copy = Self {
            layout: Layout {
                base: Bytes::from_os(sandbox),
                state: Bytes::from_os(state),
                originals: survey.originals.iter().map(Bytes::from_os).collect(),
                linked: survey.linked.iter().map(Bytes::from_os).collect(),
            },
            links: survey.links,
            is_read_only: root.permissions().readonly(),
            frozen: is_frozen.then(|| sandbox.join("frozen")),
        };
        if let Some(frozen) = &copy.frozen {
            copy.build(frozen)?;
        }
        Ok(copy)
    }

    /// Makes the mirror as a test must find it. `None` stands for any change.
    pub fn restore(&self, changes: Option<&BTreeSet<PathBuf>>) -> Result<()> {
        if let Some(originals) = changes.and_then(|changes| self.to_restore(changes)) {
            return originals.iter().try_for_each(|path| self.restore_one(path));
        }
        let mirror = self.layout.mirror();
        remove_tree(&mirror)?;
        match &self.frozen {
            Some(frozen) => Ok(copy_tree(frozen, &mirror, Existing::Stays)?),
            None => self.build(&mirror),
        }
    }

    /// The originals whose copies undo these changes, unless that takes a new mirror.
    fn to_restore(&self, changes: &BTreeSet<PathBuf>) -> Option<Vec<PathBuf>> {
        let mut originals = BTreeSet::new();
        for changed in changes
            .iter()
            .flat_map(|path| self.layout.original_of(path))
        {
            let mut top = &*changed;
            // The folders that were made on the way go too, and borrowed objects are restored as one.
            for above in changed.ancestors().skip(1) {
                if !self.source_of(above).is_dir() || git::is_object_store(above) {
                    top = above;
                }
            }
            originals.insert(top.to_owned());
        }
        // In this order, a path follows those above it.
        let mut tops: Vec<PathBuf> = Vec::new();
        for original in originals {
            if tops.last().is_none_or(|top| !original.starts_with(top)) {
                tops.push(original);
            }
        }
        // Removing a path below a link would remove the user's own file.
        let is_safe = |original: &PathBuf| {
            let copy = self.layout.copy_of(original);
            let parent = copy.parent().unwrap_or(&copy);
            self.layout.is_copied(original)
                && dunce::canonicalize(parent).is_ok_and(|it| it == parent)
        };
        tops.iter().all(is_safe).then_some(tops)
    }

    pub fn source_of(&self, original: &Path) -> PathBuf {
        match &self.frozen {
            Some(frozen) => self.place_in(frozen, original),
            None => original.into(),
        }
    }

    fn place_in(&self, mirror: &Path, original: &Path) -> PathBuf {
        let copy = self.layout.copy_of(original);
        let mut place = mirror.to_owned();
        place.extend(
            copy.strip_prefix(self.layout.mirror())
                .into_iter()
                .flatten(),
        );
        place
    }

    fn restore_one(&self, original: &Path) -> Result<()> {
        let (source, copy) = (self.source_of(original), self.layout.copy_of(original));
        remove_tree(&copy)?;
        match source.symlink_metadata() {
            Ok(_) if self.frozen.is_some() => copy_tree(&source, &copy, Existing::Stays)?,
            Ok(metadata) if !is_left_out(original) => self.copy(original, &copy, &metadata)?,
            _ => {}
        }
        if let (Some(source), Some(copy)) = (source.parent(), copy.parent()) {
            copy_time(&fs::metadata(source)?, copy);
        }
        Ok(())
    }

    /// Tells whether a link led to this original. What is large below that link stays a link.
    pub fn copy_in(&mut self, original: &Path) -> Result<bool> {
        let Some(link) = original.ancestors().find(|path| self.links.contains(*path)) else {
            return Ok(false);
        };
        self.links.extend(large_files_under(link));
        self.links.remove(link);
        self.links.remove(original);
        if let Some(frozen) = &self.frozen {
            let place = self.place_in(frozen, link);
            remove_tree(&place)?;
            self.copy(link, &place, &link.symlink_metadata()?)?;
        }
        // The test may have changed what is above the link, and then that is restored instead.
        let changed = BTreeSet::from([self.layout.copy_of(link)]);
        self.restore(Some(&changed))?;
        Ok(true)
    }

    fn build(&self, mirror: &Path) -> Result<()> {
        let originals = Vec::from_iter(self.layout.originals.iter().map(Bytes::path));
        let mut folders_above = BTreeSet::new();
        for original in &originals {
            let copy = self.place_in(mirror, original);
            fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
            self.copy(original, &copy, &fs::metadata(original)?)?;
            folders_above.extend(original.ancestors().skip(1));
        }
        for folder in folders_above {
            self.link_neighbours(folder, &self.place_in(mirror, folder));
        }
        Ok(())
    }

    /// A link fails where there is a copy already, and on Windows without a privilege.
    fn link_neighbours(&self, folder: &Path, copy: &Path) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let mut target = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                target = self.relocation().path(&target);
            }
            if !is_left_out(&target) {
                let _ = os::symlink(&target, &copy.join(entry.file_name()));
            }
        }
    }

    pub fn relocation(&self) -> Relocation<'_> {
        Relocation {
            layout: &self.layout,
            view: &Disk,
        }
    }

    fn copy(&self, original: &Path, copy: &Path, metadata: &Metadata) -> Result<()> {
        let copied = if self.links.contains(original) {
            os::symlink(original, copy)
        } else if metadata.is_dir() {
            return self.copy_folder(original, copy, metadata);
        } else if metadata.is_symlink() {
            fs::read_link(original).and_then(|to| os::symlink(&self.relocation().path(&to), copy))
        } else if metadata.is_file() {
            self.copy_file(original, copy, metadata)
        } else {
            Ok(())
        };
        match copied {
            // Another process has removed it since it was listed, and may have made it again.
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(_) if original.symlink_metadata().is_err() => Ok(()),
            copied => copied.with_context(|| original.display().to_string()),
        }
    }

    /// A folder that cannot be read becomes an empty one.
    fn copy_folder(&self, original: &Path, copy: &Path, metadata: &Metadata) -> Result<()> {
        fs::create_dir(copy).with_context(|| copy.display().to_string())?;
        if git::is_object_store(original) {
            return Ok(git::borrow_objects(original, copy)?);
        }
        for entry in fs::read_dir(original).into_iter().flatten().flatten() {
            let path = entry.path();
            if let Ok(metadata) = entry.metadata()
                && !is_left_out(&path)
            {
                self.copy(&path, &copy.join(entry.file_name()), &metadata)?;
            }
        }
        copy_time(metadata, copy);
        if let Some(mode) = os::mode_of(metadata) {
            os::set_mode(copy, mode | OWNER_HAS_ALL)?;
        }
        Ok(())
    }

    /// A file that cannot be read becomes an empty one.
    fn copy_file(&self, original: &Path, copy: &Path, metadata: &Metadata) -> io::Result<()> {
        let copied = if git::holds_paths(original) {
            fs::read(original).and_then(|text| {
                let moved = self.relocation().text(&text);
                fs::write(
                    copy,
                    [&moved, git::addition_to(original).as_bytes()].concat(),
                )
            })
        } else {
            copy_file(original, copy, metadata)
        };
        match copied {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => fs::write(copy, ""),
            Ok(()) if self.is_read_only => {
                os::set_mode(copy, os::mode_of(metadata).unwrap_or(0) | OWNER_WRITES)
            }
            copied => copied,
        }
    }
}
