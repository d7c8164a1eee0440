//! A change that a response makes to a file.

use serde::{Deserialize, Serialize};

use crate::domain::text::Bytes;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileEffect {
    pub path: Bytes,
    pub source: FileSource,
    pub mode: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileSource {
    Content(Bytes),
    From(Bytes),
    Link(Bytes),
    Folder,
    /// A fixture that holds a whole folder.
    Tree(Bytes),
    Remove,
}

impl FileSource {
    pub fn fixture(&self) -> Option<&Bytes> {
        match self {
            Self::From(path) | Self::Tree(path) => Some(path),
            _ => None,
        }
    }
}
