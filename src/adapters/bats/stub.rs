//! Makes and removes the files of one stub.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::plan_file::PlanFile;
use crate::adapters::files::lock::with_folder_lock;
use crate::adapters::os;
use crate::adapters::programs::installers::require_runnable;
use crate::adapters::state::{Executable, InstalledStub};
use crate::domain::bats::PlanEntry;
use crate::domain::system::AdapterError;
use crate::ports::{StubPlan, StubbedCommand};

impl StubPlan for InstalledStub {
    fn name(&self) -> &str {
        &self.name
    }

    fn append(&self, entries: &[PlanEntry]) -> Result<Vec<PlanEntry>, AdapterError> {
        Ok(PlanFile::of(self).append(entries)?)
    }
}

/// A stub as `stub` and `unstub` see it, which may not exist.
pub struct StubFiles {
    stub: InstalledStub,
    bin: PathBuf,
    executable: Executable,
}

impl StubFiles {
    pub fn new(test_folder: PathBuf, bin: PathBuf, name: String, executable: Executable) -> Self {
        Self {
            stub: InstalledStub { test_folder, name },
            bin,
            executable,
        }
    }

    fn link(&self) -> PathBuf {
        self.bin.join(&self.stub.name)
    }

    fn make(&self) -> Result<()> {
        let mut folders = os::private_folder();
        folders.recursive(true);
        folders.create(self.stub.plans())?;
        folders.create(self.stub.programs())?;
        // Background jobs may stub one name at once.
        with_folder_lock(&self.stub.test_folder, || self.make_files())
    }

    fn make_files(&self) -> Result<()> {
        let program = self.stub.program();
        if !self.is_installed() {
            PlanFile::of(&self.stub).create()?;
            self.executable.place_at(&program)?;
        }
        self.check_not_overwritten()?;
        require_runnable(&program)?;
        fs::create_dir_all(&self.bin)?;
        remove_if_there(&self.link())?;
        Ok(os::symlink(&program, &self.link())?)
    }

    /// All stubs of a run of bats are one file, and whatever replaced it would note no call.
    fn check_not_overwritten(&self) -> Result<()> {
        let size = fs::metadata(self.stub.program())?.len();
        ensure!(
            size == fs::metadata(&self.executable.path)?.len(),
            "a test wrote to the path of a stub, and so overwrote the file that all stubs share"
        );
        Ok(())
    }
}

impl StubbedCommand for StubFiles {
    fn is_installed(&self) -> bool {
        self.stub.program().exists()
    }

    fn install(&self) -> Result<&dyn StubPlan, AdapterError> {
        self.make()
            .with_context(|| format!("cannot create the stub {}", self.link().display()))?;
        Ok(&self.stub)
    }

    fn remove(&self) -> Result<Vec<PlanEntry>, AdapterError> {
        let intact = self.check_not_overwritten();
        for file in [self.link(), self.stub.program()] {
            remove_if_there(&file).with_context(|| format!("cannot remove {}", file.display()))?;
        }
        let entries = PlanFile::of(&self.stub).take()?;
        intact?;
        Ok(entries)
    }
}

fn remove_if_there(file: &Path) -> io::Result<()> {
    match fs::remove_file(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other,
    }
}
