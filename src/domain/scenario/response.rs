//! The half of a step that answers a call.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::event::Event;
use super::meta::Template;
use super::source::Line;
use crate::domain::text::{Bytes, GoDuration, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Inline(Bytes),
    /// A path relative to the scenario file, whose bytes are used as they are.
    File(Bytes),
    /// A `File` that loading found to be a template, so that calls need not look.
    TemplateFile(Bytes),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Response {
    #[serde(skip_serializing_if = "is_default")]
    pub exit: u8,
    #[serde(skip_serializing_if = "is_default")]
    pub stdout: Option<Content>,
    #[serde(skip_serializing_if = "is_default")]
    pub stderr: Option<Content>,
    #[serde(skip_serializing_if = "is_default")]
    pub template: Option<Template>,
    #[serde(skip_serializing_if = "is_default")]
    pub delay: Option<GoDuration>,
    #[serde(skip_serializing_if = "is_default")]
    pub capture: BTreeMap<String, Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    pub files: Vec<FileEffect>,
    #[serde(skip_serializing_if = "is_default")]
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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Script {
    pub events: Events,
    pub jsonrpc: bool,
    pub strict_json: bool,
    pub timeout: Option<GoDuration>,
    /// How many events await input, found by loading.
    pub expects: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Events {
    Inline(Vec<(Line, Event)>),
    File(Bytes),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stream {
    Stdout,
    Stderr,
}
