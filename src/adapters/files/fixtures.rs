//! Fixture files on disk.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::domain::scenario::Fixtures;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

#[derive(Clone)]
pub struct FixtureFolder(PathBuf);

impl FixtureFolder {
    pub fn beside(scenario: &Path) -> Self {
        Self(scenario.parent().unwrap_or(scenario).into())
    }

    fn metadata(&self, path: &Bytes) -> Result<fs::Metadata> {
        fs::metadata(self.resolve(path))
            .with_context(|| format!("cannot read {path} (relative to {})", self.0.display()))
    }
}

impl Fixtures for FixtureFolder {
    fn resolve(&self, path: &Bytes) -> PathBuf {
        self.0.join(path.path())
    }

    fn open(&self, path: &Bytes) -> Result<Box<dyn BufRead>, AdapterError> {
        // Opening a FIFO would hang, and a device may have no end.
        if !self.metadata(path)?.is_file() {
            return Err(AdapterError::new(format!("{path} is not a regular file")));
        }
        let file = File::open(self.resolve(path)).with_context(|| format!("cannot read {path}"))?;
        Ok(Box::new(BufReader::with_capacity(64 << 10, file)))
    }

    fn locate(&self, path: &Bytes) -> Result<(), AdapterError> {
        if self.metadata(path)?.is_dir() {
            Ok(())
        } else {
            self.open(path).map(drop)
        }
    }
}
