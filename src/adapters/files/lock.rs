//! Locks on files that are never renamed.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result};

use crate::adapters::os;
use crate::domain::system::STATE_LOCK;

/// Runs `work` while holding the lock on a file, which is made if it is missing.
pub fn with_lock<T>(path: &Path, work: impl FnOnce() -> T) -> io::Result<T> {
    with_locked_file(os::private_file().create(true).open(path)?, |_| work())
}

pub fn with_locked_file<T>(file: File, work: impl FnOnce(&File) -> T) -> io::Result<T> {
    let mut lock = fd_lock::RwLock::new(file);
    loop {
        match lock.write() {
            Ok(held) => return Ok(work(&held)),
            // A conversation traps signals, and still has to commit what it has received.
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

/// Holds the lock of a state folder alone, so that no other session is made or removed meanwhile.
pub fn with_root_lock<T>(root: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    with_lock(&root.join(STATE_LOCK), work).with_context(|| unusable_root(root))?
}

/// Shares the lock of a state folder, to make or remove a session whose id nobody else has.
pub fn with_shared_root_lock<T>(root: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let file = os::private_file().create(true).open(root.join(STATE_LOCK));
    let lock = fd_lock::RwLock::new(file.with_context(|| unusable_root(root))?);
    loop {
        match lock.read() {
            Ok(_held) => return work(),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error).with_context(|| unusable_root(root)),
        }
    }
}

/// Runs `work` while holding the lock on a folder, or without it where a folder cannot be locked.
/// The folder is made for the purpose, and removed afterwards if it is empty.
pub fn with_folder_lock<T>(folder: &Path, work: impl FnOnce() -> T) -> T {
    let held = lock_folder(folder);
    let result = work();
    let _ = fs::remove_dir(folder);
    drop(held);
    result
}

fn lock_folder(folder: &Path) -> io::Result<File> {
    loop {
        match fs::create_dir(folder) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
        let file = match File::open(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound && !folder.is_symlink() => continue,
            opened => opened?,
        };
        match file.lock() {
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            locked => locked?,
        }
        // The last holder may have removed the folder meanwhile.
        let locked = os::identity(&file.metadata()?);
        if fs::metadata(folder).is_ok_and(|now| os::identity(&now) == locked) {
            return Ok(file);
        }
    }
}

pub fn unusable_root(root: &Path) -> String {
    format!(
        "cannot use the state folder {} (choose another with --state-dir)",
        root.display()
    )
}
