//! What the seal saw a recorded script do by itself. Its tools run outside the seal, so any other
//! change is theirs.
#![cfg_attr(not(has_seal), allow(dead_code, reason = "only Linux has a seal"))]

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The report of a session inside another must fit in one reply of the listener.
const MOST_BYTES: usize = 600_000;
const BYTES_PER_NOTE: usize = 40;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ScriptActivity {
    /// When it tried to change each path, since the Unix epoch.
    changes: BTreeMap<PathBuf, Vec<Duration>>,
    /// The files that it opened to write them.
    pub written: BTreeSet<PathBuf>,
    /// For such a file, the pipe that its writer printed to, as `tee` does.
    pub writers_pipes: BTreeMap<PathBuf, u64>,
    /// The folders in the home that it looked at.
    pub folders: BTreeSet<PathBuf>,
    /// The names of the programs that ran, and were no intercepts.
    pub started: BTreeSet<String>,
    /// It looked on `PATH` for these names, which had no intercept.
    pub sought: BTreeSet<String>,
    /// These names got an intercept only when they were started.
    pub adopted: BTreeSet<String>,
    bytes: usize,
}

impl ScriptActivity {
    /// Whether a note about this path can still be kept. JSON has no room for every path.
    pub fn takes(&mut self, path: &Path) -> bool {
        self.bytes += BYTES_PER_NOTE + path.as_os_str().len();
        self.bytes <= MOST_BYTES && path.to_str().is_some()
    }

    pub fn note_change(&mut self, path: &Path, at: Duration) {
        if self.takes(path) {
            self.changes.entry(path.into()).or_default().push(at);
        }
    }

    pub fn changed_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.changes.keys()
    }

    pub fn changed(&self, path: &Path, during: &Range<Duration>) -> bool {
        let mut times = self.changes.get(path).into_iter().flatten();
        times.any(|time| during.contains(time))
    }

    pub fn changed_at_or_under(&self, path: &Path, during: &Range<Duration>) -> bool {
        let from_path = self.changes.range(path.to_owned()..);
        let mut inner = from_path.take_while(|(inner, _)| inner.starts_with(path));
        inner.any(|(_, times)| times.iter().any(|time| during.contains(time)))
    }
}
