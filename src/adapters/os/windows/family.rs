//! Windows does not tell whether a process waits for its child, so no ancestors are listed.

use crate::domain::recording::{Generation, ProcessId};

pub fn lineage(_outsider: u32) -> Vec<ProcessId> {
    Vec::new()
}

pub fn family(_outsider: u32) -> Vec<Generation> {
    Vec::new()
}
