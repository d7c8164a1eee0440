//! A plan on disk: one entry of JSON on each line, read and extended under a lock.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::adapters::files::lock::with_locked_file;
use crate::adapters::os;
use crate::adapters::state::InstalledStub;
use crate::domain::bats::PlanEntry;

pub struct PlanFile(PathBuf);

impl PlanFile {
    pub fn of(stub: &InstalledStub) -> Self {
        Self(stub.plans().join(&stub.name))
    }

    pub fn create(&self) -> io::Result<()> {
        os::private_file().create(true).open(&self.0).map(drop)
    }

    /// Gives the entries that came before the new ones.
    pub fn append(&self, entries: &[PlanEntry]) -> Result<Vec<PlanEntry>> {
        let earlier = self.try_append(entries);
        if earlier.is_err() {
            // Removing needs no space and no descriptor, and without its plan no stub can pass.
            let _ = fs::remove_file(&self.0);
        }
        earlier.with_context(|| format!("cannot add to the plan {}", self.0.display()))
    }

    fn try_append(&self, entries: &[PlanEntry]) -> Result<Vec<PlanEntry>> {
        let mut text = Vec::new();
        for entry in entries {
            serde_json::to_writer(&mut text, entry)?;
            text.push(b'\n');
        }
        with_locked_file(os::private_file().open(&self.0)?, |mut file| {
            let earlier = read(file)?;
            file.write_all(&text)?;
            Ok(earlier)
        })?
    }

    /// Removes the file, and gives its entries.
    pub fn take(&self) -> Result<Vec<PlanEntry>> {
        let file = os::private_file().open(&self.0).with_context(|| {
            format!(
                "a call could not be noted, or the plan {} was deleted",
                self.0.display()
            )
        })?;
        let taken = with_locked_file(file, |file| {
            fs::remove_file(&self.0)?;
            read(file)
        })?;
        taken.with_context(|| format!("cannot read the plan {}", self.0.display()))
    }
}

fn read(mut file: &File) -> Result<Vec<PlanEntry>> {
    let mut text = Vec::new();
    file.read_to_end(&mut text)?;
    let entries = serde_json::Deserializer::from_slice(&text).into_iter();
    Ok(entries.collect::<Result<_, _>>()?)
}
