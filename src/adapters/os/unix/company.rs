//! The other processes of a run, which may write files while a tool does. Only `/proc` shows them.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use super::family::{ancestry, children, family, is_shell, stat_fields, status};
use super::files::pipe_id;
use crate::adapters::os::Standard;
use crate::domain::recording::{Company, ProcessId, waiting};

const STATE_FIELD: usize = 0;
/// The page faults of the children that a process has waited for, which every child adds to.
const CHILD_FAULTS_FIELD: usize = 8;
const OWNER_WRITES: u32 = 0o200;

/// The company of this process among the descendants of `recorder`.
pub fn company(recorder: u32) -> Option<Company> {
    if std::process::id() == recorder {
        return Some(Company::default());
    }
    let began = status(recorder)?.id;
    // This lets each shell start the rest of its pipeline.
    let family = family(recorder);
    let ancestors: Vec<u32> = family.iter().map(|link| link.parent.id.number).collect();
    // The work is counted last, so that a process which ends meanwhile shows in one or the other.
    let living = relatives(recorder)
        .into_iter()
        .filter(|&number| is_alive(number));
    // A test runner may have children from before the test, such as a server for all its tests.
    let (strangers, relatives): (Vec<_>, Vec<_>) =
        living.partition(|&number| status(number).is_some_and(|other| other.id < began));
    let has_relatives = !relatives.is_empty();
    let work = ancestors
        .iter()
        .flat_map(|&number| work_of(number))
        .collect();
    let is_awaited = waiting(&family).len() == family.len();
    Some(Company {
        has_others: has_relatives || !is_awaited || ancestors.into_iter().any(reads_our_output),
        has_strangers: !strangers.is_empty(),
        work,
    })
}

/// The other children of our ancestors, and the orphans that the recorder has adopted.
fn relatives(recorder: u32) -> Vec<u32> {
    let line: Vec<ProcessId> = ancestry(recorder).iter().map(|status| status.id).collect();
    let Some((own, ancestors)) = line.split_first() else {
        return Vec::new();
    };
    let mut relatives = children(recorder);
    // A younger orphan may be a daemon that our tool has started.
    relatives.retain(|&number| status(number).is_some_and(|orphan| orphan.id < *own));
    for ancestor in ancestors {
        relatives.extend(children(ancestor.number));
    }
    let is_in_line = |number| line.iter().any(|member| member.number == number);
    relatives.retain(|&number| number != recorder && !is_in_line(number));
    relatives
}

fn is_alive(number: u32) -> bool {
    stat_fields(number).is_some_and(|fields| fields[STATE_FIELD] != "Z")
}

/// A shell does so in `while read …; done < <(tool)`, and runs the loop while the tool does.
fn reads_our_output(number: u32) -> bool {
    let stdin = fs::metadata(format!("/proc/{number}/fd/0"));
    stdin.is_ok_and(|stdin| Some(stdin.ino()) == pipe_id(Standard::Output))
}

fn work_of(number: u32) -> [u64; 2] {
    let faults =
        stat_fields(number).and_then(|fields| fields.get(CHILD_FAULTS_FIELD)?.parse().ok());
    let accounts = fs::read_to_string(format!("/proc/{number}/io")).unwrap_or_default();
    let writes = accounts
        .lines()
        .find_map(|line| line.strip_prefix("syscw: ")?.parse().ok());
    [faults.unwrap_or(0), writes.unwrap_or(0)]
}

/// The files that our relatives, or the recorder's, have open for writing.
///
/// Those that an ancestor has open do not count: all inherit them, and a program may hold a
/// temporary file for the tool to fill.
pub fn files_open_elsewhere(recorder: u32) -> BTreeSet<PathBuf> {
    let mut pending = relatives(recorder);
    if let Some(outer) = status(recorder).map(|recorder| recorder.parent)
        && is_shell(outer)
    {
        pending.extend(
            children(outer)
                .into_iter()
                .filter(|&other| other != recorder),
        );
    }
    let mut files = BTreeSet::new();
    while let Some(number) = pending.pop() {
        files.extend(written_by(number));
        pending.extend(children(number));
    }
    let line = ancestry(recorder)
        .into_iter()
        .map(|status| status.id.number);
    for inherited in line.chain([recorder]).flat_map(written_by) {
        files.remove(&inherited);
    }
    files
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

/// How many bytes the processes below this one have written to anything, on systems that tell.
pub fn written_by_descendants() -> Option<u64> {
    let mut pending = children(std::process::id());
    let mut total = None;
    while let Some(number) = pending.pop() {
        let counters = fs::read_to_string(format!("/proc/{number}/io")).ok()?;
        let written = counters
            .lines()
            .find_map(|line| line.strip_prefix("wchar: "))?;
        *total.get_or_insert(0) += written.parse::<u64>().ok()?;
        pending.extend(children(number));
    }
    total
}
