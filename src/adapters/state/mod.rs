//! Sessions on disk: the state folder, each session's snapshot, and the stores of its progress.

#[cfg(test)]
mod contract;
mod file;
mod folder;
#[cfg(test)]
pub mod memory;
mod root;
mod session;
mod snapshot;
mod sqlite;
mod stored;
mod version;

pub use folder::{Folder, Kind};
pub use root::{DEFAULT_FOLDER, StateFolder};
pub use session::DiskSession;
