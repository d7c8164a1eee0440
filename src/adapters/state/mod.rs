//! Sessions: the state folder, each session's snapshot, and the backends that store its progress.

mod contract;
mod executable;
mod file;
mod folder;
mod guard;
mod installed_stub;
mod memory;
#[cfg(test)]
pub mod memory_sessions;
mod root;
mod session;
mod snapshot;
mod sqlite;
#[cfg(test)]
mod tests;

pub use contract::check_backend;
pub use executable::{Executable, MAY_LINK_PROGRAMS};
pub use file::FileBackend;
pub use folder::{Folder, FolderKind, PROGRAMS, SHELL_MARK};
pub use guard::{Guard, lost_call};
pub use installed_stub::InstalledStub;
pub use memory::MemorySession;
pub use root::{Scratch, StateFolder};
pub use session::{Backends, DiskSession};
pub use sqlite::SqliteBackend;
