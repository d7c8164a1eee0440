//! The check that every stored format goes through. Each has a version of its own.

use anyhow::{Result, ensure};

pub fn check_version(found: u64, newest: u64) -> Result<()> {
    ensure!(
        found <= newest,
        "it has format version {found}, from a newer cli-replay; this one reads version {newest}"
    );
    ensure!(found > 0, "it is corrupt: it has no format version");
    Ok(())
}
