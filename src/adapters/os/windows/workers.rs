//! Keeps worker processes and their scripts apart from the console, and from each other.

use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};

use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

/// Each script has a Job Object of its own as it is.
pub fn become_worker() {}

/// Handles have no limit that a pool could reach.
pub fn most_workers() -> usize {
    usize::MAX
}

/// The worker gets a hidden console of its own, so the user's Ctrl-C reaches only the pool.
pub fn detach_worker(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW);
}

/// Only the time that it takes gives a suspended worker away.
pub fn is_suspended(_child: &Child) -> bool {
    false
}

/// There are none, since a script's Job Object ends with the worker that holds it.
pub struct Orphans;

impl Orphans {
    pub fn adopt() -> Self {
        Self
    }

    pub fn end(&self, _living_workers: &[u32], _mark: &Path) {}
}
