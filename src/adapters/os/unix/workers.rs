//! Keeps worker processes and their scripts apart from the terminal, and from each other.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use rustix::process::{
    Pid, Resource, WaitId, WaitIdOptions, WaitOptions, getrlimit, setsid, waitid, waitpid,
};

use super::process_list::{ListedProcess, descendants_of, list_processes};

/// A process of another user, or one stuck in the kernel, may never go.
const PATIENCE: Duration = Duration::from_secs(10);

static IS_WORKER: AtomicBool = AtomicBool::new(false);

/// From now on each script has a session of its own, so it has no terminal and `kill 0` reaches
/// only itself. No signal is passed on to it, since one that came late would hit the next script.
pub fn become_worker() {
    IS_WORKER.store(true, SeqCst);
}

/// How many workers the limit on open files leaves room for.
pub fn most_workers() -> usize {
    const FILES_OF_A_WORKER: u64 = 3;
    const SPARE_FILES: u64 = 32;
    let limit = getrlimit(Resource::Nofile)
        .current
        .unwrap_or(u32::MAX.into());
    (limit.saturating_sub(SPARE_FILES) / FILES_OF_A_WORKER) as usize
}

pub fn is_worker() -> bool {
    IS_WORKER.load(SeqCst)
}

pub fn give_own_session(command: &mut Command) {
    // SAFETY: the closure makes one system call and does not allocate.
    unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
}

/// The terminal's signals then reach only the pool.
pub fn detach_worker(command: &mut Command) {
    // Under any other name, the program would take itself for an intercept.
    command.arg0("cli-replay");
    give_own_session(command);
}

pub fn is_suspended(child: &Child) -> bool {
    let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG;
    let status = waitid(WaitId::Pid(Pid::from_child(child)), options);
    matches!(status, Ok(Some(_)))
}

/// The processes of workers that died.
pub struct Orphans {
    /// Children that we had from the start, such as the shell's `>(tee log)`, are no worker's.
    inherited: Vec<i32>,
}

impl Orphans {
    pub fn adopt() -> Self {
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        let mut inherited = Vec::new();
        if cfg!(target_os = "linux") && super::leftovers::has_children() {
            let family = descendants_of(std::process::id() as i32, &list_processes());
            inherited.extend(family.iter().map(|process| process.pid));
        }
        Self { inherited }
    }

    /// Kills what a dead worker left. `mark` is a path in the environment of all of it.
    pub fn end(&self, living_workers: &[u32], mark: &Path) {
        let began = Instant::now();
        let mut killed = Vec::new();
        // A process that forks and exits can slip through one listing.
        let mut empty_listings = 0;
        while empty_listings < 2 && began.elapsed() < PATIENCE {
            let running = self.running(living_workers, mark);
            empty_listings = match running[..] {
                [] => empty_listings + 1,
                _ => 0,
            };
            for process in running {
                // SAFETY: `kill` takes no pointers.
                unsafe { libc::kill(process.pid, libc::SIGKILL) };
                killed.extend(Pid::from_raw(process.pid));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        for pid in killed {
            let _ = waitpid(Some(pid), WaitOptions::NOHANG);
        }
    }

    fn running(&self, living_workers: &[u32], mark: &Path) -> Vec<ListedProcess> {
        let mut processes = list_processes();
        if !cfg!(target_os = "linux") {
            processes.retain(|process| process.has_on_path(mark));
            return processes;
        }
        processes.retain(|process| {
            !self.inherited.contains(&process.pid)
                && !living_workers.contains(&(process.pid as u32))
        });
        descendants_of(std::process::id() as i32, &processes)
    }
}
