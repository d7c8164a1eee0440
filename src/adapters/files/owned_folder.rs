//! A temporary folder that is closed to other users, and that outlives its process only until a sweep.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, thread};

use anyhow::{Context, Result};

use super::copies::remove_tree;
use crate::adapters::environment::setting;
use crate::adapters::os;

const PREFIX: &str = "cli-replay-run-";
/// Its owner holds a lock on this file, which the system releases if the owner is killed.
const LOCK: &str = "lock";
/// The folders may fill one part in this many of what is free in memory, if that is at least `LEAST_MEMORY`.
const SHARE_OF_MEMORY: u64 = 8;
const LEAST_MEMORY: u64 = 2 << 30;

/// A user who has set `TMPDIR` has chosen the place.
fn memory_folder() -> Option<&'static Path> {
    setting("TMPDIR").is_none().then_some(Path::new("/dev/shm"))
}

pub struct OwnedFolder {
    path: PathBuf,
    lock: Option<File>,
    is_kept: Cell<bool>,
}

impl OwnedFolder {
    pub fn create() -> Result<Self> {
        Self::create_in(&env::temp_dir())
    }

    /// A folder in memory, if there is room for each processor to have one with `bytes` in it.
    pub fn create_in_memory(bytes: u64) -> Option<Self> {
        let processors = thread::available_parallelism().map_or(1, usize::from) as u64;
        let needed = bytes.saturating_mul(processors * SHARE_OF_MEMORY);
        let memory = memory_folder()?;
        if os::room_for_programs(memory)? < needed.max(LEAST_MEMORY) {
            return None;
        }
        Self::create_in(memory).ok()
    }

    fn create_in(parent: &Path) -> Result<Self> {
        let cannot = || format!("cannot make a folder in TMPDIR, {}", parent.display());
        let name = format!("{PREFIX}{:08x}", uuid::Uuid::new_v4().as_fields().0);
        let path = dunce::canonicalize(parent).with_context(cannot)?.join(name);
        os::private_folder().create(&path).with_context(cannot)?;
        let mut folder = Self {
            path,
            lock: None,
            is_kept: Cell::new(false),
        };
        // A sweep must never find the lock before it is held.
        let draft = folder.path.join("new-lock");
        let lock = File::create(&draft).with_context(cannot)?;
        lock.lock().with_context(cannot)?;
        fs::rename(draft, folder.path.join(LOCK)).with_context(cannot)?;
        folder.lock = Some(lock);
        Ok(folder)
    }

    /// It has no link in it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails where the file system forbids running programs.
    pub fn check_runnable(&self) -> Result<()> {
        let lock = self.path.join(LOCK);
        os::set_mode(&lock, 0o700)?;
        os::check_runnable(&lock).with_context(|| {
            format!(
                "no program can run in {}; is it mounted noexec? Set TMPDIR to another folder",
                env::temp_dir().display()
            )
        })
    }

    /// Without its lock file, no sweep takes it.
    pub fn keep(&self) {
        self.is_kept.set(true);
    }

    pub fn is_kept(&self) -> bool {
        self.is_kept.get()
    }
}

impl Drop for OwnedFolder {
    fn drop(&mut self) {
        if self.is_kept() {
            let _ = fs::remove_file(self.path.join(LOCK));
            return;
        }
        // The lock goes last, so that a sweep can finish this after a kill.
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            if entry.file_name() != LOCK {
                let _ = remove_tree(&entry.path());
            }
        }
        self.lock = None;
        let _ = remove_tree(&self.path);
    }
}

pub fn is_owned_name(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(PREFIX.as_bytes())
}

pub fn has_living_owner(folder: &Path) -> bool {
    File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock_shared().is_err())
}

/// Removes this user's folders whose owners were killed.
pub fn sweep() {
    let temporary = env::temp_dir();
    let parents = memory_folder().into_iter().chain([&*temporary]);
    for entry in parents.flat_map(fs::read_dir).flatten().flatten() {
        let path = entry.path();
        if is_owned_name(&entry.file_name())
            && os::is_own_folder(&path)
            && let Ok(lock) = File::open(path.join(LOCK))
            && lock.try_lock_shared().is_ok()
        {
            drop(OwnedFolder {
                path,
                lock: Some(lock),
                is_kept: Cell::new(false),
            });
        }
    }
}
