//! Locks on files that are never renamed.

use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use crate::adapters::os;

const ROOT_LOCK: &str = "cli-replay.lock";

/// Runs `work` while holding the lock on a file, which is made if it is missing.
pub fn with_lock<T>(path: &Path, work: impl FnOnce() -> T) -> io::Result<T> {
    let mut lock = fd_lock::RwLock::new(os::private_file().create(true).open(path)?);
    let _held = lock.write()?;
    Ok(work())
}

/// Holds the one lock of a state folder, under which sessions are made and removed.
pub fn with_root_lock<T>(root: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    with_lock(&root.join(ROOT_LOCK), work).with_context(|| unusable_root(root))?
}

pub fn unusable_root(root: &Path) -> String {
    format!(
        "cannot use the state folder {} (choose another with --state-dir)",
        root.display()
    )
}
