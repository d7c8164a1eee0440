//! The processes that are running, from `/proc` on Linux and from `ps` elsewhere.

use std::cell::OnceCell;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::ByteSlice;

#[derive(Clone)]
pub struct Process {
    pub pid: i32,
    pub parent: i32,
    pub name: String,
    /// `ps` gives the command line and the environment along with the list.
    listed_text: Option<Vec<u8>>,
    environment: OnceCell<Vec<u8>>,
}

impl Process {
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
pub fn list_processes() -> Vec<Process> {
    if cfg!(target_os = "linux") {
        let Ok(entries) = fs::read_dir("/proc") else {
            return Vec::new();
        };
        return entries.flatten().filter_map(from_proc).collect();
    }
    list_with_ps().unwrap_or_default()
}

fn list_with_ps() -> io::Result<Vec<Process>> {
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

fn from_proc(entry: fs::DirEntry) -> Option<Process> {
    let pid = entry.file_name().to_str()?.parse().ok()?;
    let stat = fs::read(entry.path().join("stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The line reads `pid (name) state parent …`, and the name may hold brackets of its own.
    let (before, after) = stat.rsplit_once(") ")?;
    let (_, name) = before.split_once('(')?;
    let fields: Vec<_> = after.split(' ').collect();
    // A process whose first thread has ended looks like a zombie, but still has others.
    if *fields.first()? == "Z" && *fields.get(17)? == "1" {
        return None;
    }
    Some(Process {
        pid,
        parent: fields.get(1)?.parse().ok()?,
        name: name.into(),
        listed_text: None,
        environment: OnceCell::new(),
    })
}

fn from_ps(line: &str) -> Option<Process> {
    let words: Vec<_> = line.split_whitespace().collect();
    let [pid, parent, state, command, ..] = words[..] else {
        return None;
    };
    if state.starts_with('Z') {
        return None;
    }
    Some(Process {
        pid: pid.parse().ok()?,
        parent: parent.parse().ok()?,
        name: command.rsplit('/').next()?.into(),
        listed_text: Some(words[3..].join(" ").into()),
        environment: OnceCell::new(),
    })
}

/// Parents come before their children.
pub fn descendants_of(ancestor: i32, processes: &[Process]) -> Vec<Process> {
    let children_of = |parent: i32| {
        processes
            .iter()
            .filter(move |process| process.parent == parent)
            .cloned()
    };
    let mut family: Vec<Process> = children_of(ancestor).collect();
    let mut visited = 0;
    while let Some(member) = family.get(visited) {
        family.extend(children_of(member.pid));
        visited += 1;
    }
    family
}
