//! Gives a session its own file of this program, so that moving or replacing the original is harmless.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::adapters::files::lock::with_lock;
use crate::adapters::os;
use crate::domain::text::stable_hash;

/// The sessions of a state folder share one copy, whose name starts with this.
const SHARED_COPY: &str = "program-";
const COPY_LOCK: &str = "program.lock";

/// macOS sometimes kills a program that is started through a fresh hard link, and copies cheaply.
pub const MAY_LINK_PROGRAMS: bool = !cfg!(target_os = "macos");

pub struct Executable {
    pub path: PathBuf,
    /// It runs for as long as the session, so the system lets no one write to its file, and a hard
    /// link is as good as a copy.
    pub stays_running: bool,
}

impl Executable {
    /// `destination` lies in a folder of a session.
    pub fn place_at(&self, destination: &Path) -> io::Result<()> {
        if !MAY_LINK_PROGRAMS {
            return fs::copy(&self.path, destination).map(drop);
        }
        if self.stays_running && fs::hard_link(&self.path, destination).is_ok() {
            return Ok(());
        }
        let state_folder = destination.ancestors().nth(3).unwrap_or(destination);
        let shared = state_folder.join(self.shared_name()?);
        if fs::hard_link(&shared, destination).is_ok() {
            return Ok(());
        }
        // Of the sessions that start at once, one makes the copy for all.
        with_lock(&state_folder.join(COPY_LOCK), || {
            if fs::hard_link(&shared, destination).is_ok() {
                return Ok(());
            }
            fs::copy(&self.path, destination)?;
            // The next session only copies again if this fails. Where links cannot be counted, no
            // one could tell when the shared name is of no more use.
            if os::link_count(&fs::metadata(destination)?).is_some() {
                let _ = fs::hard_link(destination, &shared);
            }
            Ok(())
        })?
    }

    fn shared_name(&self) -> io::Result<String> {
        let file = fs::metadata(&self.path)?;
        let version = format!(
            "{:?} {} {:?}",
            os::identity(&file),
            file.len(),
            file.modified()?
        );
        Ok(format!(
            "{SHARED_COPY}{:016x}",
            stable_hash([version.as_bytes()])
        ))
    }
}

/// Removes the shared copies that no session has a link to any more.
pub fn remove_unused_copies(state_folder: &Path) {
    let Ok(entries) = fs::read_dir(state_folder) else {
        return;
    };
    for entry in entries.flatten() {
        let name = entry.file_name();
        let hash = name
            .to_str()
            .and_then(|name| name.strip_prefix(SHARED_COPY));
        let is_ours =
            hash.is_some_and(|hash| hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok());
        if is_ours
            && entry
                .metadata()
                .is_ok_and(|file| os::link_count(&file) == Some(1))
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
