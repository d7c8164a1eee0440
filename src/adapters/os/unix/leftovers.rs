//! Ends the processes that a script left running, which would otherwise outlive their intercepts.
//!
//! A process group would lose the terminal and miss whatever calls `setsid`. On Linux we adopt orphans
//! instead, so every leftover is our descendant. Elsewhere `ps` finds them by their `PATH`.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::{WaitOptions, wait};

/// For this long after the first TERM, new processes are taken for the work of its handlers, and spared.
const CLEANUP: Duration = Duration::from_secs(1);
const GRACE: Duration = Duration::from_secs(2);
/// A process of another user, or one stuck in the kernel, may never go.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Leftovers {
    /// Children that we had from the start, such as the shell's `>(tee log)`.
    inherited: HashSet<i32>,
}

/// Reaps the children that have ended, and tells whether any are left.
fn has_children() -> bool {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            other => return other.is_ok(),
        }
    }
}

impl Leftovers {
    pub fn watch() -> Self {
        let mut leftovers = Self {
            inherited: HashSet::new(),
        };
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        if cfg!(target_os = "linux") {
            leftovers.inherited.extend(leftovers.descendants());
        }
        leftovers
    }

    pub fn end(self, intercepts: &Path) {
        let (began, mut asked) = (Instant::now(), HashSet::new());
        while began.elapsed() < PATIENCE {
            let running = if cfg!(target_os = "linux") {
                self.descendants()
            } else {
                with_on_path(intercepts)
            };
            // A process that forks and exits can slip through one listing.
            if running.is_empty() && !(self.inherited.is_empty() && has_children()) {
                return;
            }
            let is_cleaning_up = !asked.is_empty() && began.elapsed() < CLEANUP;
            for pid in running.into_iter().filter(|_| !is_cleaning_up) {
                let signal = if began.elapsed() > GRACE {
                    libc::SIGKILL
                } else {
                    libc::SIGTERM
                };
                if asked.insert((pid, signal)) {
                    // SAFETY: `kill` takes no pointers.
                    unsafe { libc::kill(pid, signal) };
                }
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    fn descendants(&self) -> Vec<i32> {
        if !has_children() {
            return Vec::new();
        }
        let parent_of = |entry: std::fs::DirEntry| {
            let pid: i32 = entry.file_name().to_str()?.parse().ok()?;
            let stat = std::fs::read(entry.path().join("stat")).ok()?;
            let parent: i32 = String::from_utf8_lossy(&stat)
                .rsplit_once(") ")?
                .1
                .split(' ')
                .nth(1)?
                .parse()
                .ok()?;
            Some((pid, parent))
        };
        let processes: Vec<_> = std::fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(parent_of)
            .collect();
        let (mut found, mut visited) = (vec![std::process::id() as i32], 0);
        while let Some(&ancestor) = found.get(visited) {
            let children = processes
                .iter()
                .filter(|(pid, parent)| *parent == ancestor && !self.inherited.contains(pid));
            found.extend(children.map(|(pid, _)| pid));
            visited += 1;
        }
        found.split_off(1)
    }
}

fn with_on_path(intercepts: &Path) -> Vec<i32> {
    let listing = std::process::Command::new("/bin/ps")
        .args(["-xEww", "-o", "pid=,command="])
        .output();
    let listing = listing
        .map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
        .unwrap_or_default();
    let marker = intercepts.to_string_lossy();
    listing
        .lines()
        .filter(|line| line.contains(&*marker))
        .filter_map(|line| line.split_whitespace().next()?.parse().ok())
        .collect()
}
