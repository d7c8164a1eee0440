//! The half of a step that answers a call.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::event::Event;
use super::meta::Template;
use crate::domain::text::{Bytes, GoDuration};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Inline(Bytes),
    /// A path relative to the scenario file, whose bytes are used as they are.
    File(Bytes),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Response {
    pub exit: u8,
    pub stdout: Option<Content>,
    pub stderr: Option<Content>,
    pub template: Option<Template>,
    pub delay: Option<GoDuration>,
    pub capture: BTreeMap<String, Bytes>,
    pub files: Vec<FileEffect>,
    pub script: Option<Script>,
}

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

#[derive(Clone, Debug, PartialEq)]
pub struct Script {
    pub events: Events,
    pub jsonrpc: bool,
    pub strict_json: bool,
    pub timeout: Option<GoDuration>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Events {
    Inline(Vec<Event>),
    File(Bytes),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stream {
    Stdout,
    Stderr,
}
