//! Copies and removes trees of files. No link is followed.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use filetime::FileTime;
use walkdir::WalkDir;

use crate::adapters::os;

/// `fs::copy` clones a file where it can, but up to this size its looks at both files cost more than that saves.
const SMALL_FILE: u64 = 64 << 10;

/// What becomes of a file that is in the way. Folders are merged.
#[derive(Clone, Copy, PartialEq)]
pub enum Existing {
    Stays,
    IsReplaced,
}

/// Copies a file, a link or a folder, with modes and times. Pipes, sockets and devices are left out.
pub fn copy_tree(from: &Path, to: &Path, existing: Existing) -> io::Result<()> {
    let metadata = from.symlink_metadata()?;
    match to.symlink_metadata() {
        Ok(there) if there.is_dir() && metadata.is_dir() => {}
        Ok(_) if existing == Existing::Stays => return Ok(()),
        Ok(_) => remove_tree(to)?,
        Err(_) => {}
    }
    if metadata.is_symlink() {
        return os::symlink(&fs::read_link(from)?, to);
    } else if metadata.is_file() {
        return copy_file(from, to, &metadata);
    } else if !metadata.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        copy_tree(&from.join(&name), &to.join(name), existing)?;
    }
    copy_time(&metadata, to);
    fs::set_permissions(to, metadata.permissions())
}

pub fn copy_file(from: &Path, to: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.len() > SMALL_FILE {
        fs::copy(from, to)?;
        copy_time(metadata, to);
        return Ok(());
    }
    let mut content = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(from)?.take(u64::MAX).read_to_end(&mut content)?;
    let mut copy = File::create(to)?;
    copy.write_all(&content)?;
    copy.set_modified(metadata.modified()?)?;
    copy.set_permissions(metadata.permissions())
}

/// make and `find -mtime` go by this time. Windows keeps it unasked, and refuses for a read-only file.
pub fn copy_time(original: &Metadata, copy: &Path) {
    let modified = FileTime::from_last_modification_time(original);
    let _ = filetime::set_symlink_file_times(copy, modified, modified);
}

/// A path that is not there is no error.
pub fn remove_tree(path: &Path) -> io::Result<()> {
    let removed = path.symlink_metadata().and_then(|metadata| {
        if metadata.is_dir() {
            fs::remove_dir_all(path).or_else(|_| {
                make_removable(path);
                fs::remove_dir_all(path)
            })
        } else {
            // Windows removes a link to a folder as it does a folder.
            fs::remove_file(path).or_else(|error| fs::remove_dir(path).map_err(|_| error))
        }
    });
    match removed {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(())
        }
        removed => removed,
    }
}

/// Nothing can be removed from a folder that is read-only.
fn make_removable(folder: &Path) {
    let _ = os::set_mode(folder, 0o700);
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_removable(&entry.path());
        }
    }
}

/// The regular files at or below a path.
pub fn files_under(path: &Path) -> impl Iterator<Item = std::path::PathBuf> {
    let entries = WalkDir::new(path).follow_root_links(false).into_iter();
    let files = entries
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files.map(walkdir::DirEntry::into_path)
}
