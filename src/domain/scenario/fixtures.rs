//! The files that a scenario refers to.

use std::io::{BufRead, Read};
use std::path::PathBuf;

use crate::domain::limits;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

pub trait Fixtures {
    /// Opens a file by the path that the scenario gives.
    fn open(&self, path: &Bytes) -> Result<Box<dyn BufRead>, AdapterError>;

    /// Fails unless the path is a file or a folder.
    fn locate(&self, path: &Bytes) -> Result<(), AdapterError>;

    /// Where a fixture is on disk.
    fn resolve(&self, path: &Bytes) -> PathBuf {
        path.path().into()
    }

    fn read(&self, path: &Bytes) -> Result<Bytes, AdapterError> {
        let mut content = Vec::new();
        let mut reader = self.open(path)?.take(limits::INPUT_BYTES as u64 + 1);
        if let Err(error) = reader.read_to_end(&mut content) {
            return Err(AdapterError::new(format!("cannot read {path}: {error}")));
        }
        if content.len() > limits::INPUT_BYTES {
            return Err(AdapterError::new(format!(
                "{path} is larger than the limit of 256 MiB"
            )));
        }
        Ok(Bytes(content))
    }
}

#[cfg(test)]
impl<const N: usize> Fixtures for [(&'static str, &'static str); N] {
    fn open(&self, path: &Bytes) -> Result<Box<dyn BufRead>, AdapterError> {
        let (_, content) = self
            .iter()
            .find(|(name, _)| name.as_bytes() == &**path)
            .ok_or_else(|| AdapterError::new("no such fixture"))?;
        Ok(Box::new(content.as_bytes()))
    }

    fn locate(&self, path: &Bytes) -> Result<(), AdapterError> {
        self.open(path).map(drop)
    }
}
