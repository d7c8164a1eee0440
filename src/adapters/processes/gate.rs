//! Holds each call of a replay back until the script can do nothing more without an answer. The calls
//! that wait together then are those that the script does not order.
//!
//! A call waits at a named pipe of its own, whose name tells it from the others in every run.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use crate::adapters::os::{self, Activity};
use crate::domain::recording::{HeldCall, Hold};
use crate::domain::text::{Bytes, stable_hash};

const POLL: Duration = Duration::from_micros(300);
/// A loop that never rests may be waiting for a call that is held.
const LONGEST_RUN: Duration = Duration::from_secs(2);

fn folder_beside(intercepts: &Path) -> PathBuf {
    intercepts.with_file_name("held")
}

pub fn await_turn(intercepts: &Path, argv: &[Bytes]) -> io::Result<()> {
    let call = stable_hash(argv.iter().map(|word| &**word));
    let (parent, process) = (os::parent_of_call(), std::process::id());
    let name = format!("{call:016x}-{parent:010}-{process:010}");
    os::await_release(&folder_beside(intercepts).join(name))
}

/// Gives the calls in the order of their release.
pub fn holding<T>(
    intercepts: &Path,
    hold: Hold,
    run: impl FnOnce() -> T,
) -> io::Result<(T, Vec<HeldCall>)> {
    let folder = folder_beside(intercepts);
    fs::create_dir(&folder)?;
    let mut gate = Gate {
        folder,
        hold,
        waiting: BTreeMap::new(),
        released: Vec::new(),
    };
    let is_over = AtomicBool::new(false);
    let result = thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || gate.serve(&is_over))?;
        let result = run();
        is_over.store(true, Ordering::Relaxed);
        io::Result::Ok(result)
    })?;
    Ok((result, gate.released))
}

struct Gate {
    folder: PathBuf,
    hold: Hold,
    waiting: BTreeMap<OsString, HeldCall>,
    released: Vec<HeldCall>,
}

impl Gate {
    fn serve(&mut self, is_over: &AtomicBool) {
        while !is_over.load(Ordering::Relaxed) {
            if self.names().is_empty() {
                thread::sleep(POLL);
                continue;
            }
            self.await_rest(is_over);
            let arrived = self.released.len();
            for name in self.names() {
                self.waiting.entry(name).or_insert(HeldCall { arrived });
            }
            let calls = Vec::from_iter(self.waiting.values().copied());
            let chosen = self.hold.policy.choose(&calls);
            let Some(name) = self.waiting.keys().nth(chosen).cloned() else {
                continue;
            };
            let (call, pipe) = (self.waiting.remove(&name), self.folder.join(name));
            // A call that does not wait any more was killed.
            if os::release(&pipe).is_ok() {
                self.released.extend(call);
            }
            let _ = fs::remove_file(pipe);
        }
    }

    fn names(&self) -> Vec<OsString> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name()).collect()
    }

    fn await_rest(&mut self, is_over: &AtomicBool) {
        let began = Instant::now();
        let mut last = Activity::Running;
        let mut has_slept = false;
        while !is_over.load(Ordering::Relaxed) && began.elapsed() < LONGEST_RUN + self.hold.patience
        {
            let now = os::activity();
            match now {
                Activity::AtRest {
                    has_sleeper: true, ..
                } if began.elapsed() < self.hold.patience => {
                    has_slept = true;
                    thread::sleep(10 * POLL);
                }
                Activity::AtRest { .. } if now == last => break,
                Activity::AtRest { .. } => {}
                Activity::Running => thread::sleep(POLL),
            }
            last = now;
        }
        if has_slept {
            self.hold.patience = self.hold.patience.saturating_sub(began.elapsed());
        }
    }
}
