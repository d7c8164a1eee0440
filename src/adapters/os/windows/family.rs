//! Windows does not tell whether a process waits for its child, so no ancestors are listed.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::domain::recording::{Company, Generation, ProcessId};

pub fn lineage(_outsider: u32) -> Vec<ProcessId> {
    Vec::new()
}

pub fn family(_outsider: u32) -> Vec<Generation> {
    Vec::new()
}

/// Only a tool that is recorded directly is known to be alone.
pub fn company(recorder: u32) -> Option<Company> {
    (std::process::id() == recorder).then(Company::default)
}

pub fn files_open_elsewhere(_recorder: u32) -> BTreeSet<PathBuf> {
    BTreeSet::new()
}

pub fn written_by_descendants() -> Option<u64> {
    None
}

pub fn has_own_stdin() -> bool {
    false
}
