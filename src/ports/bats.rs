//! The commands that a bats test has stubbed, and the bash that reads their lines.

use crate::domain::bats::PlanEntry;
use crate::domain::system::{AdapterError, Exit};
use crate::domain::text::Bytes;

/// The stub of one command in one test.
pub trait StubbedCommand {
    fn is_installed(&self) -> bool;
    /// Puts the stub in place. One that is there already keeps its plan.
    fn install(&self) -> Result<&dyn StubPlan, AdapterError>;
    /// Removes the stub, even if its plan cannot be read, and gives the plan.
    fn remove(&self) -> Result<Vec<PlanEntry>, AdapterError>;
}

pub trait StubPlan {
    /// The name of the command.
    fn name(&self) -> &str;
    /// Adds to the plan in one step, and gives the entries that came before. After a failure the
    /// plan can no longer be read, so a lost call cannot pass.
    fn append(&self, entries: &[PlanEntry]) -> Result<Vec<PlanEntry>, AdapterError>;
}

/// Bash, with the arguments, the environment and the folder of a call.
pub trait CallShell {
    /// Expands shell words, but no globs. It leaves the call's streams alone.
    fn expand(&self, words: &[u8]) -> Result<Vec<Bytes>, AdapterError>;
    /// Hands the call over to the code.
    fn run(&self, code: &[u8]) -> Result<Exit, AdapterError>;
}
