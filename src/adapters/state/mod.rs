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

use anyhow::{Result, ensure};

pub use folder::{Folder, Kind};
pub use root::{DEFAULT_FOLDER, StateFolder};
pub use session::DiskSession;

/// The version of the snapshot, the progress file and the SQLite schema.
const VERSION: u64 = 1;

fn check_version(found: u64) -> Result<()> {
    ensure!(
        found <= VERSION,
        "it has format version {found}, from a newer cli-replay; this one reads version {VERSION}"
    );
    ensure!(found > 0, "it is corrupt: it has no format version");
    Ok(())
}
