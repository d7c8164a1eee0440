//! Writing for people and for programs: stderr, stdout, colour and tracing.

use std::io::{self, ErrorKind, IsTerminal};

use anyhow::{Context, Result};

use super::environment::setting;
use super::os::{self, Standard};
use super::reporters::Palette;
use crate::ports::{Console, Style};

pub struct Terminal;

impl Console for Terminal {
    fn note(&self, message: &str) {
        to_stderr(&format!("cli-replay: {message}\n"));
    }

    fn trace(&self, message: &dyn Fn() -> Vec<String>) {
        if switch("CLI_REPLAY_TRACE") == Some(true) {
            for line in message() {
                to_stderr(&format!("cli-replay[trace]: {line}\n"));
            }
        }
    }
}

fn switch(name: &str) -> Option<bool> {
    match &*setting(name)?.to_string_lossy().to_lowercase() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

pub fn stderr_style() -> Style {
    let is_dumb = setting("TERM").is_some_and(|terminal| terminal == "dumb");
    let by_default = || setting("NO_COLOR").is_none() && io::stderr().is_terminal() && !is_dumb;
    Style {
        colour: switch("CLI_REPLAY_COLOR").unwrap_or_else(by_default),
    }
}

pub fn stderr_palette() -> Palette {
    Palette {
        colour: stderr_style().colour,
    }
}

/// There is nowhere to report that stderr failed, and the exit code still tells the outcome.
pub fn to_stderr(text: &str) {
    let _ = os::write_standard(Standard::Error, text.as_bytes());
}

/// A reader that has left, as `head` does, has had what it wanted.
pub fn to_stdout(bytes: impl AsRef<[u8]>) -> Result<()> {
    match os::write_standard(Standard::Output, bytes.as_ref()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.map(drop).context("cannot write to stdout"),
    }
}
