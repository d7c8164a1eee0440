//! The guard: a second folder on `PATH`, outside the state folder, whose commands refuse every call.
//!
//! A look-up gets that far when it cannot see the intercepts: the caller is another user, or the
//! state folder was deleted. Without the guard it would go on to the real tool.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use super::folder::{Folder, FolderKind};
use crate::adapters::os;
use crate::ports::SessionName;

/// Any user can empty this file, which takes no room on the disk, and so fail the session.
const UNTOUCHED: &str = "untouched";

const REFUSAL: &str = r#"#!/bin/sh
echo "cli-replay: ${0##*/}: refused, since this user cannot reach the session's state, or it was deleted" >&2
true > "${0%/*}/../untouched"
exit 1
"#;

pub struct Guard(Folder);

impl Guard {
    /// Gives `None` on a system that has no place for one.
    pub fn create(name: SessionName, commands: &[String]) -> Option<Self> {
        Self::remove(name);
        for root in os::public_folders() {
            let guard = Self(Folder::new(&root, FolderKind::Guard, name));
            if guard.build(commands).is_ok() {
                return Some(guard);
            }
            Self::remove(name);
        }
        None
    }

    fn build(&self, commands: &[String]) -> io::Result<()> {
        let folder = self.commands();
        for level in [self.0.root(), &self.0.path, &folder] {
            os::make_public_folder(level)?;
        }
        let untouched = self.0.path.join(UNTOUCHED);
        fs::write(&untouched, "\n")?;
        os::set_mode(&untouched, 0o622)?;
        let Some((first, others)) = commands.split_first() else {
            return Ok(());
        };
        fs::write(folder.join(first), REFUSAL)?;
        os::set_mode(&folder.join(first), 0o755)?;
        os::check_runnable(&folder.join(first))?;
        let link = os::linker(&folder);
        for other in others {
            match link(first, other) {
                // On a file system that ignores case, two names may be one.
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                linked => linked?,
            }
        }
        Ok(())
    }

    pub fn find(name: SessionName) -> Option<Self> {
        let roots = os::public_folders();
        let own = roots.iter().filter(|root| os::is_own_folder(root));
        let mut folders = own.map(|root| Folder::new(root, FolderKind::Guard, name));
        folders.find(|folder| folder.path.is_dir()).map(Self)
    }

    /// What cannot be removed does no harm, and goes when the system clears its temporary files.
    pub fn remove(name: SessionName) {
        if let Some(guard) = Self::find(name) {
            let _ = fs::remove_dir_all(guard.0.path);
        }
    }

    /// The folder that goes on `PATH`.
    pub fn commands(&self) -> PathBuf {
        self.0.intercepts()
    }

    pub fn has_refused_a_call(&self) -> bool {
        fs::metadata(self.0.path.join(UNTOUCHED)).is_ok_and(|file| file.len() == 0)
    }
}

/// Why a session or a recording has missed a call, if it has. See [`Folder::note_lost_call`].
pub fn lost_call(folder: &Folder, vital: &str) -> Option<String> {
    if Guard::find(folder.name).is_some_and(|guard| guard.has_refused_a_call()) {
        return Some(
            "a call was refused, since it came from another user or after the state was deleted"
                .into(),
        );
    }
    folder.lost_call(vital)
}
