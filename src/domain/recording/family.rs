//! The processes around a call, which tell an order that the script enforced from one that was
//! chance.
//!
//! They are looked at while the call is ending. By then a shell that waits for it has started the
//! whole of its pipeline, and can start nothing more until the call is gone.

use serde::{Deserialize, Serialize};

use crate::domain::files::FileIdentity;

/// The system reuses a process's number, but not together with its start time. Older ones sort first.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct ProcessId {
    pub started: u64,
    pub number: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Process {
    pub id: ProcessId,
    pub is_shell: bool,
    pub ignores_interrupt: bool,
    pub output_pipes: Vec<u64>,
}

/// One generation of a call's ancestry.
#[derive(Clone, Serialize, Deserialize)]
pub struct Generation {
    pub parent: Process,
    /// The call, or the ancestor of it that `parent` started.
    pub child: Process,
    pub parent_is_asleep: bool,
    /// The parent's other children. Only those of a shell are listed.
    pub siblings: Vec<Sibling>,
    /// The files that the stdout of the child and of its siblings is redirected to.
    pub output_files: Vec<FileIdentity>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sibling {
    pub id: ProcessId,
    pub is_shell: bool,
}

impl Generation {
    /// A shell starts its background jobs with the interrupt signal ignored.
    pub fn is_background_job(&self) -> bool {
        self.child.ignores_interrupt && !self.parent.ignores_interrupt
    }

    /// Any program but a shell is taken to wait for a child that it outlives.
    fn parent_waits(&self) -> bool {
        if !self.parent.is_shell {
            return true;
        }
        let is_own_pipe = |pipe| !self.parent.output_pipes.contains(pipe);
        let feeds_pipeline = self.child.output_pipes.iter().any(is_own_pipe);
        let has_younger_sibling = self.siblings.iter().any(|other| other.id > self.child.id);
        let parent_moved_on = has_younger_sibling && !feeds_pipeline;
        self.parent_is_asleep && !self.is_background_job() && !parent_moved_on
    }
}

/// The generations, from the call upwards, whose parents could not go on before the call ended.
pub fn waiting(family: &[Generation]) -> &[Generation] {
    let count = family.iter().take_while(|link| link.parent_waits()).count();
    &family[..count]
}

/// Whether a shell waited for the call with this `family` before it began the one with this
/// `lineage`, which lists that call's own process and then its ancestors.
pub fn was_awaited_before(family: &[Generation], lineage: &[ProcessId]) -> bool {
    let is_common = |link: &&Generation| lineage.contains(&link.parent.id);
    let Some(common) = waiting(family).iter().find(is_common) else {
        return false;
    };
    let ran_beside = |sibling: &Sibling| lineage.contains(&sibling.id);
    common.parent.is_shell && !common.siblings.iter().any(ran_beside)
}
