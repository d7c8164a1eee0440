//! Writing for people and for programs: stderr, stdout, colour, tracing, and a status area at the
//! foot of a terminal.

use std::io::{self, BufRead, BufReader, ErrorKind, IsTerminal, Read};

use anyhow::{Context, Result};
use terminal_size::{Height, Width, terminal_size_of};

use super::environment::setting;
use super::os::{self, Standard};
use super::reporters::Palette;
use crate::ports::{Console, Style};

/// Where stderr is no terminal, only what is printed for good shows.
#[derive(Default)]
pub struct StatusArea {
    drawn: usize,
}

impl StatusArea {
    /// Prints `text` for good, and puts `status` in the place of the last one.
    pub fn update(&mut self, text: &str, status: impl FnOnce() -> Vec<String>) {
        let mut output = String::new();
        if self.drawn > 0 {
            // The terminal may have echoed a ^C, so the cursor returns to the margin first.
            output = format!("\r\x1b[{}A\x1b[J", self.drawn);
        }
        output += text;
        self.drawn = 0;
        if let Some((width, height)) = room() {
            for line in status().iter().take(height.saturating_sub(1)) {
                // With wrapping off, a line of wide characters still takes one row.
                let fitting = String::from_iter(line.chars().take(width));
                output += &format!("\x1b[?7l{fitting}\x1b[?7h\n");
                self.drawn += 1;
            }
        }
        if !output.is_empty() {
            to_stderr(&output);
        }
    }
}

fn room() -> Option<(usize, usize)> {
    let moves_its_cursor = match setting("TERM") {
        Some(terminal) => terminal != "dumb",
        None => cfg!(unix) || setting("WT_SESSION").is_some(),
    };
    let (Width(width), Height(height)) = terminal_size_of(io::stderr())?;
    moves_its_cursor.then_some((width.into(), height.into()))
}

pub struct Terminal;

impl Console for Terminal {
    fn note(&self, message: &str) {
        to_stderr(&format!("cli-replay: {message}\n"));
    }

    fn progress(&self, message: &str) {
        if io::stderr().is_terminal() && setting("TERM").is_none_or(|terminal| terminal != "dumb") {
            to_stderr(&format!("\r\x1b[K{message}"));
        }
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

pub fn copy_to_stdout(source: impl Read) -> Result<()> {
    let mut source = BufReader::new(source);
    while let chunk @ [_, ..] = source.fill_buf()? {
        let length = chunk.len();
        to_stdout(chunk)?;
        source.consume(length);
    }
    Ok(())
}
