//! What a test may change and reach, and what it was seen to do.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::layout::{Layout, is_under_any, shared_entry};
use super::refusal::Refusal;
use crate::domain::text::Bytes;

/// Writing to these keeps nothing.
pub const HARMLESS_DEVICES: [&str; 8] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
];

/// The C library and its helpers try these to look a name up, or to write to the system log.
const SIDE_SOCKETS: [&str; 9] = [
    "/dev/log",
    "/run/avahi-daemon",
    "/run/nscd",
    "/run/nslcd",
    "/run/systemd/journal",
    "/run/systemd/resolve",
    "/run/systemd/userdb",
    "/var/lib/sss/pipes",
    "/var/run/nscd",
];
pub const NAME_SERVER_PORT: u16 = 53;

const MOST_REFUSALS: usize = 5;
/// Beyond this, a new copy is about as quick as undoing each change.
const MOST_CHANGED_BYTES: usize = 64 << 10;

/// No path here has a link in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BarrierRules {
    pub layout: Layout,
    /// These are real paths: those of `allow.write`, and the state of sessions outside the sandbox.
    pub writable: Vec<Bytes>,
    /// The entries of the shared folders that `run.files` has made the test's own.
    pub claimed: Vec<Bytes>,
    /// A toolchain keeps locks and caches in these, and does without them where it cannot.
    pub toolchains: Vec<Bytes>,
    pub network: bool,
    pub line_log: Option<Bytes>,
}

#[derive(Debug, PartialEq)]
pub enum Zone {
    /// A change is the test's own affair, and is undone for the next test.
    Private,
    Writable,
    /// It is part of this entry of a shared folder, which belongs to whoever made it.
    Shared(PathBuf),
    /// It may be written to, and otherwise stays as it is.
    Device,
    /// The copy has a link here, and needs the thing itself.
    Linked,
    Closed,
}

impl BarrierRules {
    /// `path` is absolute, and has no link above its last name.
    pub fn zone(&self, path: &Path) -> Zone {
        let layout = &self.layout;
        if path.starts_with(layout.state.path()) {
            Zone::Writable
        } else if path.starts_with(layout.base.path()) {
            self.zone_in_sandbox(path)
        } else if is_under_any(path, &self.writable) || is_of_process(path) {
            Zone::Writable
        } else if is_under_any(path, &layout.linked) {
            Zone::Linked
        } else if HARMLESS_DEVICES.iter().any(|name| path.starts_with(name)) {
            Zone::Device
        } else if is_java_counter(path) {
            Zone::Closed
        } else if let Some(entry) = shared_entry(path) {
            Zone::Shared(entry)
        } else {
            Zone::Closed
        }
    }

    fn zone_in_sandbox(&self, path: &Path) -> Zone {
        let layout = &self.layout;
        let folders = layout.private_folders();
        let original = layout.original_of(path);
        let is_allowed = original.is_some_and(|original| is_under_any(&original, &self.writable));
        if is_allowed || folders.iter().any(|folder| path.starts_with(folder)) {
            Zone::Private
        } else {
            Zone::Closed
        }
    }

    /// Whether a program would make this change on the side, so that refusing it fails nothing.
    pub fn is_side_change(&self, path: &Path, is_removal: bool) -> bool {
        let is_bytecode = path.iter().any(|name| name == "__pycache__");
        let is_log = path == Path::new("/dev/kmsg") || path == Path::new("/dev/console");
        let is_cache = is_bytecode || is_under_any(path, &self.toolchains);
        is_java_counter(path) || (!is_removal && (is_cache || is_log))
    }

    /// Git renews the times of the objects that the copy borrows, and stores its own if it cannot.
    pub fn is_borrowed_object(&self, path: &Path) -> bool {
        let store = path.ancestors().nth(2);
        self.layout.is_copied(path) && store.is_some_and(|store| store.ends_with("objects"))
    }
}

/// Every Java program keeps one in `/tmp` for monitors to read, and clears those of others away.
fn is_java_counter(path: &Path) -> bool {
    path.as_os_str()
        .as_encoded_bytes()
        .starts_with(b"/tmp/hsperfdata_")
}

/// A pipe, or a file that has no name, is reached through the folder of a process.
fn is_of_process(path: &Path) -> bool {
    let below = path.strip_prefix("/proc").ok();
    let first = below.and_then(|below| below.iter().next()?.to_str());
    first.is_some_and(|name| name.parse::<u32>().is_ok())
}

pub fn is_side_socket(path: &Path) -> bool {
    SIDE_SOCKETS.iter().any(|folder| path.starts_with(folder))
}

/// Why a run was ended so that it can start again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Restart {
    /// It would have changed this original through a link in the copy.
    Copy(Refusal, Bytes),
    /// Another test has this entry of a shared folder.
    Wait(Bytes),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BarrierLog {
    pub refusals: Vec<Refusal>,
    pub restart: Option<Restart>,
    pub has_asked_name_server: bool,
    changed: BTreeSet<Bytes>,
    changed_bytes: usize,
}

impl BarrierLog {
    /// Only the first refusal of each program is kept, since one `rm -r` may meet thousands.
    pub fn refuse(&mut self, refusal: Refusal) {
        let is_of_same_program = |known: &Refusal| known.program == refusal.program;
        if self.refusals.len() < MOST_REFUSALS && !self.refusals.iter().any(is_of_same_program) {
            self.refusals.push(refusal);
        }
    }

    pub fn note_change(&mut self, path: &Path) {
        let is_known = |above: &Path| self.changed.contains(&Bytes::from_os(above));
        if self.changed_bytes <= MOST_CHANGED_BYTES && !path.ancestors().any(is_known) {
            self.changed_bytes += path.as_os_str().len();
            self.changed.insert(Bytes::from_os(path));
        }
    }

    /// The private paths at or below which something changed, unless there were too many to keep.
    pub fn changes(&self) -> Option<Vec<PathBuf>> {
        let paths = self.changed.iter().map(|path| path.path().into());
        (self.changed_bytes <= MOST_CHANGED_BYTES).then(|| paths.collect())
    }
}

#[cfg(unix)]
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_path_lies_in_one_zone() {
        let rules = BarrierRules {
            layout: Layout {
                base: "/tmp/box".into(),
                state: "/tmp/box/state".into(),
                originals: vec!["/tmp/me/app".into()],
                linked: vec!["/tmp/me/app/target".into()],
            },
            writable: vec!["/tmp/me/app/reports".into()],
            ..BarrierRules::default()
        };
        for (path, zone) in [
            ("/tmp/box/copy/tmp/me/app/new", Zone::Private),
            ("/tmp/box/home/.rc", Zone::Private),
            ("/tmp/box/copy/tmp/me/neighbour", Zone::Closed),
            ("/tmp/me/app/reports/a", Zone::Writable),
            ("/tmp/me/app/reports2", Zone::Shared("/tmp/me".into())),
            ("/tmp/me/app/target/a", Zone::Linked),
            ("/tmp", Zone::Closed),
            ("/dev/pts/3", Zone::Device),
            ("/dev/sda", Zone::Closed),
            ("/proc/12/fd/1", Zone::Writable),
            ("/proc/sys/kernel/hostname", Zone::Closed),
        ] {
            assert_eq!(rules.zone(Path::new(path)), zone, "{path}");
        }
    }

    #[test]
    fn a_change_covers_those_below_it_and_too_many_are_not_kept() {
        let mut log = BarrierLog::default();
        for path in ["/a/out", "/a/out/1", "/a/outer"] {
            log.note_change(Path::new(path));
        }
        let expected = ["/a/out", "/a/outer"].map(PathBuf::from);
        assert_eq!(log.changes().unwrap(), expected);
        for number in 0..MOST_CHANGED_BYTES {
            log.note_change(Path::new(&format!("/a/{number}")));
        }
        assert_eq!(log.changes(), None);
    }
}
