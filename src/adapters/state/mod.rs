//! Sessions: the state folder, each session's snapshot, and the backends that store its progress.

mod contract;
mod executable;
mod file;
mod folder;
mod guard;
mod installed_stub;
mod lock;
mod memory;
#[cfg(test)]
pub mod memory_sessions;
mod root;
mod session;
mod snapshot;
mod sqlite;
mod stored;
mod sweep;
#[cfg(test)]
mod tests;
mod version;

pub use contract::check_backend;
pub use executable::Executable;
pub use file::FileBackend;
pub use folder::{Folder, Kind, PROGRAMS, SHELL_MARK};
pub use guard::{Guard, lost_call};
pub use installed_stub::InstalledStub;
pub use lock::{with_folder_lock, with_locked_file, with_root_lock};
pub use memory::MemorySession;
pub use root::{Scratch, StateFolder};
pub use session::{Backends, DiskSession};
pub use sqlite::SqliteBackend;
pub use version::check_version;
