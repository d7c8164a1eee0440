//! Files in memory, for testing the rules.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::view::{FileKind, FileState, FileView};
use crate::domain::system::AdapterError;

#[derive(Default)]
pub struct FakeFiles(RefCell<BTreeMap<PathBuf, (FileKind, Vec<u8>)>>);

impl FakeFiles {
    fn add(&self, path: &str, kind: FileKind, content: &str) -> &Self {
        let mut files = self.0.borrow_mut();
        for parent in Path::new(path).ancestors().skip(1) {
            files.insert(parent.into(), (FileKind::Folder, Vec::new()));
        }
        files.insert(path.into(), (kind, content.into()));
        self
    }

    pub fn file(&self, path: &str, content: &str) -> &Self {
        self.add(path, FileKind::File, content)
    }

    pub fn folder(&self, path: &str) -> &Self {
        self.add(path, FileKind::Folder, "")
    }

    pub fn link(&self, path: &str, target: &str) -> &Self {
        self.add(path, FileKind::Link(target.into()), "")
    }
}

impl FileView for FakeFiles {
    /// The clock stands still, so only its length and content tell that a file changed.
    fn state(&self, path: &Path) -> Option<FileState> {
        let (kind, content) = self.0.borrow().get(path)?.clone();
        Some(FileState {
            kind,
            length: content.len() as u64,
            modified: Some(Duration::ZERO),
            mode: None,
            identity: None,
        })
    }

    fn names_in(&self, folder: &Path) -> Result<Vec<OsString>, AdapterError> {
        let files = self.0.borrow();
        let inside = files.keys().filter(|path| path.parent() == Some(folder));
        Ok(inside
            .filter_map(|path| path.file_name())
            .map(OsString::from)
            .collect())
    }

    fn open(&self, path: &Path) -> Result<Box<dyn Read>, AdapterError> {
        match self.0.borrow().get(path) {
            Some((_, content)) => Ok(Box::new(Cursor::new(content.clone()))),
            None => Err(AdapterError::new("no such file")),
        }
    }
}
