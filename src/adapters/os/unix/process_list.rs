//! The processes that are running, from `/proc` on Linux and from `ps` elsewhere.

use std::cell::OnceCell;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::ByteSlice;

#[derive(Clone)]
pub struct ListedProcess {
    pub pid: i32,
    pub parent: i32,
    pub name: String,
    /// `ps` gives the command line and the environment along with the list.
    listed_text: Option<Vec<u8>>,
    environment: OnceCell<Vec<u8>>,
}

impl ListedProcess {
    fn read(&self, file: &str) -> Vec<u8> {
        match &self.listed_text {
            Some(text) => text.clone(),
            None => fs::read(format!("/proc/{}/{file}", self.pid)).unwrap_or_default(),
        }
    }

    /// Whether the process was started with this folder in its environment.
    pub fn has_on_path(&self, folder: &Path) -> bool {
        self.environment
            .get_or_init(|| self.read("environ"))
            .contains_str(folder.as_os_str().as_bytes())
    }

    /// macOS does not show the environment of its own programs, such as `/bin/sh`.
    pub fn hides_environment(&self) -> bool {
        let listed = self.listed_text.as_ref();
        listed.is_some_and(|text| !text.contains_str(" PATH="))
    }

    /// A subshell is a copy of its shell, and so has the same command line.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        self.read("cmdline") == other.read("cmdline")
    }

    /// The pipe that a descriptor is, on systems that tell.
    pub fn pipe(&self, descriptor: i32) -> Option<PathBuf> {
        let target = fs::read_link(format!("/proc/{}/fd/{descriptor}", self.pid)).ok()?;
        target
            .to_string_lossy()
            .starts_with("pipe:")
            .then_some(target)
    }
}

/// Processes that have ended and only wait to be reaped are left out.
pub fn list_processes() -> Vec<ListedProcess> {
    if cfg!(target_os = "linux") {
        let Ok(entries) = fs::read_dir("/proc") else {
            return Vec::new();
        };
        return entries.flatten().filter_map(from_proc).collect();
    }
    list_with_ps().unwrap_or_default()
}

fn list_with_ps() -> io::Result<Vec<ListedProcess>> {
    let ps = Command::new("/bin/ps")
        .args(["-axEww", "-o", "pid=,ppid=,state=,command="])
        .env_clear()
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let itself = ps.id() as i32;
    let output = ps.wait_with_output()?;
    let listing = String::from_utf8_lossy(&output.stdout);
    let processes = listing.lines().filter_map(from_ps);
    Ok(processes.filter(|process| process.pid != itself).collect())
}

/// What Linux has in `/proc/PID/stat`.
pub struct Stat {
    name: String,
    /// `S` is asleep, and `Z` has ended.
    pub state: char,
    pub parent: u32,
    threads: u64,
}

impl Stat {
    pub fn of(process: u32) -> Option<Self> {
        let line = fs::read(format!("/proc/{process}/stat")).ok()?;
        let line = String::from_utf8_lossy(&line);
        // The line reads `pid (name) state parent …`, and the name may hold brackets of its own.
        let (before, after) = line.rsplit_once(") ")?;
        let fields = Vec::from_iter(after.split(' '));
        let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
        Some(Self {
            name: before.split_once('(')?.1.into(),
            state: after.chars().next()?,
            parent: number(1)? as u32,
            threads: number(17)?,
        })
    }
}

fn from_proc(entry: fs::DirEntry) -> Option<ListedProcess> {
    let pid: u32 = entry.file_name().to_str()?.parse().ok()?;
    let stat = Stat::of(pid)?;
    // A process whose first thread has ended looks like a zombie, but still has others.
    if stat.state == 'Z' && stat.threads == 1 {
        return None;
    }
    Some(ListedProcess {
        pid: pid as i32,
        parent: stat.parent as i32,
        name: stat.name,
        listed_text: None,
        environment: OnceCell::new(),
    })
}

fn from_ps(line: &str) -> Option<ListedProcess> {
    let words: Vec<_> = line.split_whitespace().collect();
    let [pid, parent, state, command, ..] = words[..] else {
        return None;
    };
    if state.starts_with('Z') {
        return None;
    }
    Some(ListedProcess {
        pid: pid.parse().ok()?,
        parent: parent.parse().ok()?,
        name: command.rsplit('/').next()?.into(),
        listed_text: Some(words[3..].join(" ").into()),
        environment: OnceCell::new(),
    })
}

/// Parents come before their children.
pub fn descendants_of(ancestor: i32, processes: &[ListedProcess]) -> Vec<ListedProcess> {
    let children_of = |parent: i32| {
        processes
            .iter()
            .filter(move |process| process.parent == parent)
            .cloned()
    };
    let mut family: Vec<ListedProcess> = children_of(ancestor).collect();
    let mut visited = 0;
    while let Some(member) = family.get(visited) {
        family.extend(children_of(member.pid));
        visited += 1;
    }
    family
}

cfg_select! {
    has_seal => {
        use super::mark::Mark;

        /// Whether we started a process outside the seal, or it descends from one. It is no part of a script.
        pub fn is_outside_seal(process: i32) -> bool {
            Mark::of(process).is_some_and(|mark| mark == Mark::outside() || mark == Mark::watchdog())
        }

        pub fn is_watchdog(process: i32) -> bool {
            Mark::of(process).is_some_and(Mark::is_of_a_watchdog)
        }
    }
    _ => {
        pub fn is_outside_seal(_: i32) -> bool {
            false
        }

        pub fn is_watchdog(_: i32) -> bool {
            false
        }
    }
}
