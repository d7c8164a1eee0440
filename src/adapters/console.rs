//! Writing for people and for programs: stderr, stdout, colour and tracing.

use std::io::{self, ErrorKind, IsTerminal};

use anyhow::{Context, Result};

use super::environment::setting;
use super::os::{self, Standard};
use crate::ports::Console;

pub struct Terminal;

impl Console for Terminal {
    fn note(&self, message: &str) {
        to_stderr(&format!("cli-replay: {message}\n"));
    }

    fn trace(&self, message: &dyn Fn() -> Vec<String>) {
        if switch("CLI_REPLAY_TRACE") == Some(true) {
            message()
                .iter()
                .for_each(|line| to_stderr(&format!("cli-replay[trace]: {line}\n")));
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

pub fn stderr_has_colour() -> bool {
    switch("CLI_REPLAY_COLOR").unwrap_or_else(|| {
        setting("NO_COLOR").is_none()
            && io::stderr().is_terminal()
            && setting("TERM").is_none_or(|term| term != "dumb")
    })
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
