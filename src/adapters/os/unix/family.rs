//! The processes around a recorded call. Most of this only `/proc` shows.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{fs, process};

use super::files::identity;
use super::process_list::{Stat, descendants_of, is_outside_seal, list_processes};
use crate::domain::recording::OpenFiles;

const MOST_GENERATIONS: usize = 64;
const OWNER_WRITES: u32 = 0o200;

static INTERCEPT: OnceLock<u32> = OnceLock::new();

/// Tells a helper which intercept it works for.
#[cfg(has_seal)]
pub fn set_calling_process(intercept: u32) {
    INTERCEPT.get_or_init(|| intercept);
}

/// The process that the script started for this call, which has the script among its ancestors.
pub fn calling_process() -> u32 {
    INTERCEPT.get().copied().unwrap_or_else(process::id)
}

fn parent_of(process: u32) -> Option<u32> {
    Stat::of(process).map(|stat| stat.parent)
}

pub fn parent_of_call() -> u32 {
    parent_of(calling_process()).unwrap_or_else(std::os::unix::process::parent_id)
}

/// The call and its ancestors, up to the recorder or the test runner that started the recorder.
fn ancestry(recorder: u32) -> Vec<u32> {
    let runner = parent_of(recorder);
    let mut line = vec![calling_process()];
    while let Some(&last) = line.last()
        && last != recorder
        && Some(last) != runner
        && line.len() < MOST_GENERATIONS
        && let Some(parent) = parent_of(last)
    {
        line.push(parent);
    }
    line
}

/// Not every kernel is built with the list of a process's children.
pub fn children(parent: u32) -> Vec<u32> {
    let Ok(threads) = fs::read_dir(format!("/proc/{parent}/task")) else {
        return Vec::new();
    };
    if fs::exists("/proc/thread-self/children").unwrap_or(false) {
        let lists = threads
            .flatten()
            .flat_map(|thread| fs::read_to_string(thread.path().join("children")));
        let list = lists.collect::<Vec<_>>().join(" ");
        return list.split_whitespace().flat_map(str::parse).collect();
    }
    let mut processes = list_processes();
    processes.retain(|process| process.parent as u32 == parent);
    processes.iter().map(|process| process.pid as u32).collect()
}

/// Whether stdin is known to differ from that of our parent.
pub fn has_own_stdin() -> bool {
    let identity_in = |process: u32| identity(&fs::metadata(format!("/proc/{process}/fd/0")).ok()?);
    let parents = identity_in(parent_of_call());
    parents.is_some() && parents != identity_in(process::id())
}

/// The files that the processes of a run, or those beside its recorder, have open for writing.
pub fn open_files(recorder: u32) -> OpenFiles {
    let mut line = ancestry(recorder);
    line.extend(parent_of(recorder));
    let mut pending = Vec::from_iter(line[1..].iter().flat_map(|&process| children(process)));
    let mut files = BTreeSet::new();
    while let Some(other) = pending.pop() {
        // A daemon that a tool has left may be what writes the tool's files.
        if !line.contains(&other) && other != process::id() && !is_outside_seal(other as i32) {
            files.extend(written_by(other));
            pending.extend(children(other));
        }
    }
    let inherited = line
        .into_iter()
        .chain([recorder])
        .flat_map(written_by)
        .collect();
    OpenFiles {
        elsewhere: &files - &inherited,
        inherited,
    }
}

fn written_by(number: u32) -> Vec<PathBuf> {
    let Ok(descriptors) = fs::read_dir(format!("/proc/{number}/fd")) else {
        return Vec::new();
    };
    let is_written = |link: &fs::DirEntry| {
        link.metadata()
            .is_ok_and(|link| link.mode() & OWNER_WRITES != 0)
    };
    let written = descriptors.flatten().filter(is_written);
    written
        .filter_map(|link| fs::read_link(link.path()).ok())
        .collect()
}

/// Whether the script has a job that is neither at a recorded call nor reading from a pipe.
pub fn has_unrecorded_job(recorder: u32) -> bool {
    let program_of = |process: i32| identity(&fs::metadata(format!("/proc/{process}/exe")).ok()?);
    let own = process::id() as i32;
    let all = descendants_of(recorder as i32, &list_processes());
    let is_ours = |process: i32| program_of(process) == program_of(own);
    all.iter().any(|job| {
        let is_leaf = !all.iter().any(|other| other.parent == job.pid);
        let is_recorded = is_outside_seal(job.pid) || is_ours(job.pid);
        let is_tool = job.parent != recorder as i32 && is_ours(job.parent);
        is_leaf && !is_recorded && !is_tool && job.pipe(0).is_none()
    })
}
