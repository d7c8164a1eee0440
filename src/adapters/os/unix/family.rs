//! The ancestors of this process, as `/proc` shows them. Other systems would have to run `ps` for
//! every call, so there the lists are empty.

use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::thread;
use std::time::{Duration, Instant};

use super::files::identity;
use super::process_list::list_processes;
use crate::domain::files::FileIdentity;
use crate::domain::recording::{Generation, Process, ProcessId, Sibling};

const SHELLS: [&str; 8] = ["sh", "ash", "bash", "busybox", "dash", "ksh", "mksh", "zsh"];
const MOST_GENERATIONS: usize = 64;
/// A shell that is about to wait gets this long to do so on a busy machine.
const PATIENCE: Duration = Duration::from_millis(200);

pub struct Status {
    pub id: ProcessId,
    pub parent: u32,
    is_asleep: bool,
    ignores_interrupt: bool,
}

pub fn stat_fields(number: u32) -> Option<Vec<String>> {
    let line = fs::read(format!("/proc/{number}/stat")).ok()?;
    let line = String::from_utf8_lossy(&line);
    // The fields follow the name, which is in brackets and may hold brackets of its own.
    Some(
        line.rsplit_once(") ")?
            .1
            .split(' ')
            .map(String::from)
            .collect(),
    )
}

pub fn status(number: u32) -> Option<Status> {
    let fields = stat_fields(number)?;
    let started = fields.get(19)?.parse().ok()?;
    let ignored_signals: u64 = fields.get(30)?.parse().ok()?;
    Some(Status {
        id: ProcessId { started, number },
        parent: fields.get(1)?.parse().ok()?,
        is_asleep: *fields.first()? == "S",
        ignores_interrupt: ignored_signals & (1 << (libc::SIGINT - 1)) != 0,
    })
}

/// A test runner starts the recorder beside its commands, not above them, so there the line ends
/// with the runner.
pub fn ancestry(outsider: u32) -> Vec<Status> {
    let runner = status(outsider).map(|outsider| outsider.parent);
    let mut ancestry = Vec::new();
    let mut number = std::process::id();
    while number != outsider && ancestry.len() < MOST_GENERATIONS {
        let Some(status) = status(number) else { break };
        let is_runner = Some(number) == runner;
        number = status.parent;
        ancestry.push(status);
        if is_runner {
            break;
        }
    }
    ancestry
}

/// This process and its ancestors, short of the process `outsider`.
pub fn lineage(outsider: u32) -> Vec<ProcessId> {
    ancestry(outsider).iter().map(|status| status.id).collect()
}

/// The generations from this process upwards, short of the process `outsider`.
pub fn family(outsider: u32) -> Vec<Generation> {
    let ancestry = ancestry(outsider);
    let mut family = Vec::new();
    for (child, parent) in ancestry.iter().zip(ancestry.iter().skip(1)) {
        let mut generation = Generation {
            parent: describe(parent),
            child: describe(child),
            parent_is_asleep: parent.is_asleep,
            siblings: Vec::new(),
            output_files: Vec::from_iter(output_file(child.id)),
        };
        if generation.parent.is_shell {
            // A shell that has just started this call as a job may be about to start more.
            generation.parent_is_asleep = falls_asleep(parent.id.number);
            generation.siblings = siblings(parent.id.number, child.id.number);
        }
        for sibling in &generation.siblings {
            generation.output_files.extend(output_file(sibling.id));
        }
        family.push(generation);
    }
    family
}

fn describe(status: &Status) -> Process {
    let number = status.id.number;
    let mut output_pipes = Vec::new();
    for descriptor in [1, 2] {
        if let Ok(stream) = fs::metadata(format!("/proc/{number}/fd/{descriptor}"))
            && stream.file_type().is_fifo()
        {
            output_pipes.push(stream.ino());
        }
    }
    Process {
        id: status.id,
        is_shell: is_shell(number),
        ignores_interrupt: status.ignores_interrupt,
        output_pipes,
    }
}

fn output_file(process: ProcessId) -> Option<FileIdentity> {
    let stream = fs::metadata(format!("/proc/{}/fd/1", process.number)).ok()?;
    identity(&stream).filter(|_| stream.is_file())
}

pub fn is_shell(number: u32) -> bool {
    fs::read_link(format!("/proc/{number}/exe"))
        .is_ok_and(|program| SHELLS.iter().any(|name| program.ends_with(name)))
}

fn falls_asleep(number: u32) -> bool {
    let began = Instant::now();
    while let Some(status) = status(number) {
        if status.is_asleep {
            return true;
        }
        if began.elapsed() > PATIENCE {
            break;
        }
        thread::sleep(Duration::from_micros(200));
    }
    false
}

fn siblings(parent: u32, child: u32) -> Vec<Sibling> {
    let mut siblings = Vec::new();
    for number in children(parent) {
        if number != child
            && let Some(status) = status(number)
        {
            siblings.push(Sibling {
                id: status.id,
                is_shell: is_shell(number),
            });
        }
    }
    siblings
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

/// Whether stdin is known to differ from that of our parent, which only `/proc` shows.
pub fn has_own_stdin() -> bool {
    let identity_in = |process: u32| {
        let stdin = std::fs::metadata(format!("/proc/{process}/fd/0")).ok()?;
        super::identity(&stdin)
    };
    let parents = identity_in(std::os::unix::process::parent_id());
    parents.is_some() && parents != identity_in(std::process::id())
}
