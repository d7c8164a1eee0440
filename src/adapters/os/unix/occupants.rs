//! Finds the processes that are still inside a session, and would reach real tools without it.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use super::process_list::{ListedProcess, descendants_of, list_processes};
use crate::adapters::os::types::Occupant;

/// The processes that were running at one moment.
pub struct ProcessList(Vec<ListedProcess>);

impl ProcessList {
    pub fn take() -> Self {
        Self(list_processes())
    }

    /// Whether a shell has ended while something still holds its mark locked. Only bash 3 locks it.
    pub fn has_left_jobs(&self, shell: i32, mark: &Path) -> bool {
        let has_ended = self.0.iter().all(|process| process.pid != shell);
        has_ended && File::open(mark).is_ok_and(|mark| mark.try_lock().is_err())
    }

    /// `shells` are the ids of the shells that have entered the session. If `is_own_wish`, this
    /// process ends the session on behalf of its own shell, which therefore does not count.
    pub fn occupants(&self, intercepts: &Path, shells: &[i32], is_own_wish: bool) -> Vec<Occupant> {
        let processes = &self.0;
        let find = |pid: i32| processes.iter().find(|process| process.pid == pid);
        let own_pid = std::process::id() as i32;
        let mut excused = HashSet::from([own_pid]);
        if is_own_wish {
            let mut pid = own_pid;
            while !shells.contains(&pid)
                && let Some(process) = find(pid)
            {
                pid = process.parent;
                excused.insert(pid);
            }
            if let Some(own) = find(own_pid) {
                excused.extend(readers_of(own, processes));
            }
        }

        // A shell's variables do not show from outside, so neither do those of its subshells.
        let mut unseen = HashSet::new();
        for shell in shells.iter().filter_map(|pid| find(*pid)) {
            unseen.insert(shell.pid);
            for descendant in descendants_of(shell.pid, processes) {
                if descendant.is_copy_of(shell) || descendant.hides_environment() {
                    unseen.insert(descendant.pid);
                }
            }
        }
        let mut occupants = Vec::new();
        for process in processes {
            let is_shell = unseen.contains(&process.pid);
            if !excused.contains(&process.pid) && (is_shell || process.has_on_path(intercepts)) {
                occupants.push(Occupant {
                    pid: process.pid,
                    name: process.name.clone(),
                    is_shell,
                });
            }
        }
        occupants
    }
}

/// The rest of a process's pipeline, which ends only after it.
fn readers_of(first: &ListedProcess, processes: &[ListedProcess]) -> Vec<i32> {
    let outputs =
        |process: &ListedProcess| [process.pipe(1), process.pipe(2)].into_iter().flatten();
    let mut pipes: HashSet<_> = outputs(first).collect();
    let mut readers = Vec::new();
    let siblings = processes
        .iter()
        .filter(|process| process.parent == first.parent);
    for sibling in siblings {
        if sibling.pipe(0).is_some_and(|pipe| pipes.contains(&pipe)) {
            readers.push(sibling.pid);
            pipes.extend(outputs(sibling));
        }
    }
    readers
}
