//! The events of a script. Their serde form is the format of a `script_file` line.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file_effect::FileEffect;
use super::terminal::TerminalMode;
use crate::domain::text::{Bytes, GoDuration, JsonText, Keyword};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Stdout(Bytes),
    Stderr(Bytes),
    /// One message, whose strings are templates.
    SendJson(JsonText),
    Expect(Bytes),
    ExpectJson(Value),
    ExpectExact(Bytes),
    /// This many bytes of any value: the place of a secret in framing that is not lines.
    ExpectBytes(usize),
    Files(#[serde(with = "super::event_files")] Vec<FileEffect>),
    Sleep(GoDuration),
    Wait(Until),
    /// Output to the terminal itself, wherever stdout and stderr lead.
    Tty(Bytes),
    Terminal(TerminalMode),
    /// One line that is typed at the terminal.
    ExpectTty(Bytes),
    ExpectKeys(Bytes),
    /// This many bytes are typed: the place of a secret that no Enter ends.
    ExpectAnyKeys(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    Eof,
    Signal,
}

impl Keyword for Until {
    const WORDS: &[(&str, Self)] = &[("eof", Self::Eof), ("signal", Self::Signal)];
}

/// An event with its line in the scenario or in the script file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NumberedEvent {
    pub line: u32,
    pub event: Event,
}

impl Event {
    pub fn awaits_input(&self) -> bool {
        matches!(
            self,
            Self::Expect(_) | Self::ExpectJson(_) | Self::ExpectExact(_) | Self::ExpectBytes(_)
        ) || self.awaits_typing()
    }

    pub fn awaits_ping(&self) -> bool {
        matches!(self, Self::ExpectJson(message) if message["method"] == "ping")
    }

    /// Other protocols have an `initialize` too, but none whose version is a text.
    pub fn awaits_mcp_message(&self) -> bool {
        let Self::ExpectJson(message) = self else {
            return false;
        };
        let method = message["method"].as_str().unwrap_or_default();
        let groups = ["tools/", "resources/", "prompts/", "notifications/"];
        groups.iter().any(|group| method.starts_with(group))
            || message["params"]["protocolVersion"].is_string()
    }

    pub fn awaits_typing(&self) -> bool {
        matches!(
            self,
            Self::ExpectTty(_) | Self::ExpectKeys(_) | Self::ExpectAnyKeys(_)
        )
    }

    pub fn uses_terminal(&self) -> bool {
        matches!(self, Self::Tty(_) | Self::Terminal(_)) || self.awaits_typing()
    }
}

impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stdout(text) => write!(out, "stdout: {text}"),
            Self::Stderr(text) => write!(out, "stderr: {text}"),
            Self::SendJson(message) => write!(out, "send_json: {message}"),
            Self::Expect(pattern) => write!(out, "expect: {pattern}"),
            Self::ExpectJson(value) => write!(out, "expect_json: {value}"),
            Self::ExpectExact(bytes) => write!(out, "expect_exact: {bytes}"),
            Self::ExpectBytes(count) => write!(out, "expect_bytes: {count}"),
            Self::Files(files) => {
                let paths = Vec::from_iter(files.iter().map(|file| file.path.to_string()));
                write!(out, "files: {}", paths.join(", "))
            }
            Self::Sleep(duration) => write!(out, "sleep: {duration}"),
            Self::Wait(until) => write!(out, "wait: {}", until.word()),
            Self::Tty(text) => write!(out, "tty: {text}"),
            Self::Terminal(mode) => write!(out, "terminal: {}", mode.word()),
            Self::ExpectTty(pattern) => write!(out, "expect_tty: {pattern}"),
            Self::ExpectKeys(keys) => write!(out, "expect_keys: {keys}"),
            Self::ExpectAnyKeys(count) => write!(out, "expect_any_keys: {count}"),
        }
    }
}
