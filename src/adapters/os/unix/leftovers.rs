//! Ends the processes that a script left running, which would otherwise outlive their intercepts.
//!
//! A process group would lose the terminal and miss whatever calls `setsid`. On Linux we adopt
//! orphans instead, so every leftover is our descendant. Elsewhere `ps` finds them by their `PATH`.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::{WaitOptions, wait};

/// New processes are spared for this long after the first TERM, since its handlers may need them.
const CLEANUP: Duration = Duration::from_secs(1);
/// TERM gives way to KILL after this long.
const GRACE: Duration = Duration::from_secs(2);
/// A process of another user, or one stuck in the kernel, may never go.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Leftovers {
    /// Children that we had from the start, such as the shell's `>(tee log)`, are not the script's.
    inherited: HashSet<i32>,
}

/// Reaps the children that have ended, and tells whether any are left.
fn has_children() -> bool {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            Ok(None) => return true,
            Err(_) => return false,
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
        let began = Instant::now();
        let mut signalled = HashSet::new();
        while began.elapsed() < PATIENCE {
            let running = if cfg!(target_os = "linux") {
                self.descendants()
            } else {
                processes_mentioning(intercepts)
            };
            if running.is_empty() && !self.has_unlisted_child() {
                return;
            }
            let is_cleaning_up = !signalled.is_empty() && began.elapsed() < CLEANUP;
            if !is_cleaning_up {
                for pid in running {
                    let signal = if began.elapsed() > GRACE {
                        libc::SIGKILL
                    } else {
                        libc::SIGTERM
                    };
                    if signalled.insert((pid, signal)) {
                        // SAFETY: `kill` takes no pointers.
                        unsafe { libc::kill(pid, signal) };
                    }
                }
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// A process that forks and exits can slip through one listing. Having a child proves that one
    /// did, unless the child may be an inherited one.
    fn has_unlisted_child(&self) -> bool {
        self.inherited.is_empty() && has_children()
    }

    fn descendants(&self) -> Vec<i32> {
        if !has_children() {
            return Vec::new();
        }
        let processes = list_processes();
        let mut family = vec![std::process::id() as i32];
        let mut visited = 0;
        while let Some(&ancestor) = family.get(visited) {
            for process in &processes {
                if process.parent == ancestor && !self.inherited.contains(&process.pid) {
                    family.push(process.pid);
                }
            }
            visited += 1;
        }
        // The first member is this process.
        family.split_off(1)
    }
}

struct Process {
    pid: i32,
    parent: i32,
}

fn list_processes() -> Vec<Process> {
    let Ok(entries) = fs::read_dir("/proc") else {
        return Vec::new();
    };
    entries.flatten().filter_map(read_process).collect()
}

fn read_process(entry: fs::DirEntry) -> Option<Process> {
    let pid = entry.file_name().to_str()?.parse().ok()?;
    let stat = fs::read(entry.path().join("stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The line reads `pid (name) state parent …`, and the name may hold brackets of its own.
    let (_, after_name) = stat.rsplit_once(") ")?;
    let parent = after_name.split(' ').nth(1)?.parse().ok()?;
    Some(Process { pid, parent })
}

/// Lists the processes that have this folder in their environment or their command line.
fn processes_mentioning(folder: &Path) -> Vec<i32> {
    let output = Command::new("/bin/ps")
        .args(["-xEww", "-o", "pid=,command="])
        .output();
    let Ok(output) = output else {
        return Vec::new();
    };
    let folder = folder.to_string_lossy();
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter(|line| line.contains(&*folder))
        .filter_map(|line| line.split_whitespace().next()?.parse().ok())
        .collect()
}
