//! The files that a scenario refers to.

use std::io::{BufRead, Read};

use anyhow::{Context, Result, ensure};

use crate::domain::limits;
use crate::domain::text::Bytes;

pub trait Fixtures {
    /// Opens a file by the path that the scenario gives.
    fn open(&self, path: &Bytes) -> Result<Box<dyn BufRead>>;

    /// Fails unless the path is a file or a folder.
    fn locate(&self, path: &Bytes) -> Result<()>;

    fn read(&self, path: &Bytes) -> Result<Bytes> {
        let mut content = Vec::new();
        let mut reader = self.open(path)?.take(limits::INPUT_BYTES as u64 + 1);
        reader
            .read_to_end(&mut content)
            .with_context(|| format!("cannot read {path}"))?;
        ensure!(
            content.len() <= limits::INPUT_BYTES,
            "{path} is larger than the limit of 256 MiB"
        );
        Ok(Bytes(content))
    }
}

#[cfg(test)]
impl<const N: usize> Fixtures for [(&'static str, &'static str); N] {
    fn open(&self, path: &Bytes) -> Result<Box<dyn BufRead>> {
        let (_, content) = self
            .iter()
            .find(|(name, _)| name.as_bytes() == &**path)
            .context("no such fixture")?;
        Ok(Box::new(content.as_bytes()))
    }

    fn locate(&self, path: &Bytes) -> Result<()> {
        self.open(path).map(drop)
    }
}
