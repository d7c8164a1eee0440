//! Where the stubs of bats tests lie.
//!
//! ```text
//! BINDIR/NAME                           links to programs/NAME
//! cli-replay-stubs/program-HASH         one copy of this program for a run of bats
//! cli-replay-stubs/TEST/programs/NAME   a hard link to that copy
//! cli-replay-stubs/TEST/plans/NAME
//! ```

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::folder::PROGRAMS;
use crate::adapters::os;

/// `integrations/bats/init.bash` puts each test's folder into a folder of this name.
const ALL_TESTS: &str = "cli-replay-stubs";
const PLANS: &str = "plans";

/// The place of a stub alone says that it is one, so a call needs no variable.
pub struct InstalledStub {
    pub test_folder: PathBuf,
    pub name: String,
}

impl InstalledStub {
    /// The stub that a path leads to, through any links.
    pub fn at(path: &Path) -> Option<Self> {
        let file = dunce::canonicalize(path).ok()?;
        let programs = file.parent().filter(|folder| folder.ends_with(PROGRAMS))?;
        let test_folder = programs.parent()?;
        if !test_folder.parent()?.ends_with(ALL_TESTS) {
            return None;
        }
        Some(Self {
            test_folder: test_folder.into(),
            name: file.file_name().and_then(OsStr::to_str)?.into(),
        })
    }

    pub fn of_this_process() -> Option<Self> {
        Self::at(&env::current_exe().ok().or_else(os::invoked_path)?)
    }

    /// The folder that has every stub of the test.
    pub fn programs(&self) -> PathBuf {
        self.test_folder.join(PROGRAMS)
    }

    pub fn plans(&self) -> PathBuf {
        self.test_folder.join(PLANS)
    }

    pub fn program(&self) -> PathBuf {
        self.programs().join(&self.name)
    }
}
