//! Ends the processes that a script left running, which would otherwise outlive their intercepts.
//!
//! A process group would lose the terminal and miss whatever calls `setsid`. On Linux we adopt
//! orphans instead, so every leftover is our descendant. Elsewhere they are found by their
//! `PATH`, by a [`Tag`], or as the descendants of one that is found so.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, WaitOptions, WaitStatus, wait};

use super::process_list::{ListedProcess, descendants_of, list_processes};
use super::process_list::{is_outside_seal, is_watchdog};
use super::tag::Tag;

/// New processes are spared for this long after the first TERM, since its handlers may need them.
const CLEANUP: Duration = Duration::from_secs(1);
/// TERM gives way to KILL after this long.
const GRACE: Duration = Duration::from_secs(2);
/// A process of another user, or one stuck in the kernel, may never go.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Leftovers {
    /// Children that we had from the start, such as the shell's `>(tee log)`, are not the script's.
    inherited: HashSet<i32>,
    tag: Option<Tag>,
    /// These were found before. A process stays the script's when its parent has been ended.
    known: HashSet<i32>,
    /// A recorded tool has left a daemon, which goes on working.
    spares_any: bool,
}

/// A wait for any child also takes the stops of a thread that the seal is tracing, so the two take turns.
pub fn turn_to_wait() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Reaps one child that has ended, if there is one.
pub fn reap_any() -> rustix::io::Result<Option<(Pid, WaitStatus)>> {
    let _turn = turn_to_wait();
    wait(WaitOptions::NOHANG)
}

/// Reaps the children that have ended, and tells whether any are left.
pub fn has_children() -> bool {
    loop {
        match reap_any() {
            Ok(Some(_)) => {}
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

impl Leftovers {
    pub fn watch() -> io::Result<Self> {
        let mut leftovers = Self {
            inherited: HashSet::new(),
            tag: None,
            known: HashSet::new(),
            spares_any: false,
        };
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        if cfg!(target_os = "linux") {
            let children = leftovers.descendants();
            leftovers
                .inherited
                .extend(children.iter().map(|child| child.pid));
        } else {
            leftovers.tag = Some(Tag::new()?);
        }
        Ok(leftovers)
    }

    pub fn follow(&self, script: &mut Command) {
        if let Some(tag) = &self.tag {
            tag.attach_to(script);
        }
    }

    /// Gives the names of the processes that were found, each once. `script` is one of them if it still runs.
    pub fn end(mut self, intercepts: &Path, script: Option<i32>) -> Vec<String> {
        let began = Instant::now();
        let mut signalled = HashSet::new();
        let mut names = BTreeSet::new();
        while began.elapsed() < PATIENCE {
            let running = self.running(intercepts, script);
            if running.is_empty() && !self.has_unlisted_child() {
                break;
            }
            let is_cleaning_up = !signalled.is_empty() && began.elapsed() < CLEANUP;
            if !is_cleaning_up {
                let signal = if began.elapsed() > GRACE {
                    libc::SIGKILL
                } else {
                    libc::SIGTERM
                };
                for process in running {
                    if signalled.insert((process.pid, signal)) {
                        // SAFETY: `kill` takes no pointers.
                        unsafe { libc::kill(process.pid, signal) };
                        names.insert(process.name);
                    }
                }
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Vec::from_iter(names)
    }

    fn running(&mut self, intercepts: &Path, script: Option<i32>) -> Vec<ListedProcess> {
        let Some(tag) = &mut self.tag else {
            return self.descendants();
        };
        self.known.extend(script);
        self.known.extend(tag.holders());
        let mut processes = list_processes();
        for process in &processes {
            if self.known.contains(&process.pid) || process.has_on_path(intercepts) {
                self.known.insert(process.pid);
                let descendants = descendants_of(process.pid, &processes);
                self.known.extend(descendants.iter().map(|each| each.pid));
            }
        }
        processes.retain(|process| self.known.contains(&process.pid));
        // A script that outlived the call which it waits for would go on to its next command.
        processes.sort_by_key(|process| Some(process.pid) != script);
        processes
    }

    /// A process that forks and exits can slip through one listing. Having a child proves that one
    /// did, unless the child may be an inherited or a spared one.
    fn has_unlisted_child(&self) -> bool {
        self.inherited.is_empty() && !self.spares_any && has_children()
    }

    fn descendants(&mut self) -> Vec<ListedProcess> {
        if !has_children() {
            return Vec::new();
        }
        let mut processes = list_processes();
        processes.retain(|process| !self.inherited.contains(&process.pid));
        let own = std::process::id() as i32;
        let is_spared =
            |process: &ListedProcess| process.parent == own && is_outside_seal(process.pid);
        let spared = Vec::from_iter(processes.extract_if(.., |process| is_spared(process)));
        self.spares_any = spared.iter().any(|process| !is_watchdog(process.pid));
        descendants_of(own, &processes)
    }
}
