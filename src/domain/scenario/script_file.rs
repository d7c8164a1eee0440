//! Reads the events of a script, which may lie in a file of their own.

use std::io::BufRead;
use std::io::Read;

use anyhow::{Context, Result, anyhow, ensure};

use super::event::Event;
use super::fixtures::Fixtures;
use super::response::Events;
use super::source::Line;
use crate::domain::limits;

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
