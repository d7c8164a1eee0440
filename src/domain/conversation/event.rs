//! The events of a script. Their serde form is the format of a `script_file` line.

use std::fmt;
use std::io::{BufRead, Read};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::domain::bytes::Bytes;
use crate::domain::duration::GoDuration;
use crate::domain::fixtures::Fixtures;
use crate::domain::limits;
use crate::domain::scenario::{Events, Keyword, Line};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Stdout(Bytes),
    Stderr(Bytes),
    Expect(Bytes),
    ExpectJson(Value),
    ExpectExact(Bytes),
    /// This many bytes of any value: the place of a secret in framing that is not lines.
    ExpectBytes(usize),
    Sleep(GoDuration),
    Wait(Until),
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

impl Event {
    pub fn awaits_input(&self) -> bool {
        matches!(
            self,
            Self::Expect(_) | Self::ExpectJson(_) | Self::ExpectExact(_) | Self::ExpectBytes(_)
        )
    }
}

impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stdout(text) => write!(out, "stdout: {text}"),
            Self::Stderr(text) => write!(out, "stderr: {text}"),
            Self::Expect(pattern) => write!(out, "expect: {pattern}"),
            Self::ExpectJson(value) => write!(out, "expect_json: {value}"),
            Self::ExpectExact(bytes) => write!(out, "expect_exact: {bytes}"),
            Self::ExpectBytes(count) => write!(out, "expect_bytes: {count}"),
            Self::Sleep(duration) => write!(out, "sleep: {duration}"),
            Self::Wait(until) => write!(out, "wait: {}", until.word()),
        }
    }
}

pub type EventStream<'a> = Box<dyn Iterator<Item = Result<(Line, Event)>> + 'a>;

/// The events of a script with their lines. A file is read as the events are needed.
pub fn read_events<'a>(events: &'a Events, fixtures: &dyn Fixtures) -> Result<EventStream<'a>> {
    let (path, mut reader) = match events {
        Events::Inline(events) => return Ok(Box::new(events.iter().cloned().map(Ok))),
        Events::File(path) => (path, fixtures.open(path)?),
    };
    let mut number = 0;
    let mut next = move || loop {
        let mut line = Vec::new();
        number += 1;
        // Escaping can double the size of a message.
        let most = 2 * limits::INPUT_BYTES;
        let length = reader
            .by_ref()
            .take(most as u64)
            .read_until(b'\n', &mut line);
        if length.with_context(|| format!("cannot read {path}"))? == 0 {
            return Ok(None);
        }
        ensure!(
            line.len() < most,
            "{path}:{number}: {}",
            limits::INPUT_TOO_LARGE
        );
        let line = line
            .strip_prefix("\u{FEFF}".as_bytes())
            .unwrap_or(&line)
            .trim_ascii();
        if !line.is_empty() {
            let event = serde_json::from_slice(line).map_err(|error| {
                let reason = error.to_string().replace(" at line 1 column", " at column");
                anyhow!("{path}:{number}: not an event such as {{\"stdout\": \"text\"}}: {reason}")
            })?;
            return Ok(Some((Line(number), event)));
        }
    };
    Ok(Box::new(std::iter::from_fn(move || next().transpose())))
}
