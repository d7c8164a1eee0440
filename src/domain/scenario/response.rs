//! The half of a step that answers a call.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::event::Event;
use super::exit_code::{ExitCode, Signal};
use super::file_effect::FileEffect;
use super::meta::Template;
use crate::domain::text::{Bytes, GoDuration, Keyword};

/// This program runs the command of `respond.run`.
pub const SHELL: &str = "bash";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Inline(Bytes),
    /// A path relative to the scenario file, whose bytes are used as they are.
    File(Bytes),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Response {
    pub exit: ExitCode,
    /// The call dies of it, on the systems that have signals.
    pub signal: Option<Signal>,
    pub stdout: Option<Content>,
    pub stderr: Option<Content>,
    pub template: Option<Template>,
    pub delay: Option<GoDuration>,
    pub capture: BTreeMap<String, Bytes>,
    pub files: Vec<FileEffect>,
    pub script: Option<Script>,
    /// Bash code that gives the output and the exit code.
    pub run: Option<Bytes>,
    /// `update` made the answer up, or kept it for a call that has changed.
    pub is_guessed: bool,
}

impl Response {
    /// Whether it gives more than an exit code, and the same to any call.
    pub fn has_fixed_output(&self) -> bool {
        let is_text = |content: &Option<Content>| {
            content
                .as_ref()
                .is_some_and(|it| *it != Content::Inline(Bytes::default()))
        };
        is_text(&self.stdout)
            || is_text(&self.stderr)
            || self.script.is_some()
            || !self.files.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Script {
    pub events: Events,
    pub protocol: Option<Protocol>,
    pub strict_json: bool,
    pub ignore_json: Vec<String>,
    /// Requests may come in any order.
    pub any_order: bool,
    pub timeout: Option<GoDuration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Protocol {
    /// JSON-RPC, with a message on each line.
    Jsonrpc,
    /// JSON-RPC in `Content-Length` frames.
    Lsp,
}

impl Keyword for Protocol {
    const WORDS: &[(&str, Self)] = &[("jsonrpc", Self::Jsonrpc), ("lsp", Self::Lsp)];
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
