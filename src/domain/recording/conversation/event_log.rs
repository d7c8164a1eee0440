//! Writes the events of a script to a fixture, and keeps them too while they would fit inline.

use std::io::Write;

use crate::domain::scenario::Event;
use crate::domain::system::AdapterError;

const MOST_INLINE_EVENTS: usize = 40;
const LARGEST_INLINE_SCRIPT: usize = 4 << 10;

pub struct EventLog<'a> {
    file: &'a mut dyn Write,
    size: usize,
    /// It becomes `None` once the events are too many or too large.
    pub inline: Option<Vec<Event>>,
    pub awaits_json: bool,
}

impl<'a> EventLog<'a> {
    pub fn new(file: &'a mut dyn Write) -> Self {
        Self {
            file,
            size: 0,
            inline: Some(Vec::new()),
            awaits_json: false,
        }
    }

    pub fn push(&mut self, event: Event) -> Result<(), AdapterError> {
        let line = serde_json::to_vec(&event).map_err(AdapterError::new)?;
        self.file.write_all(&line)?;
        self.file.write_all(b"\n")?;
        self.size += line.len();
        self.awaits_json |= matches!(event, Event::ExpectJson(_));
        if let Some(events) = &mut self.inline
            && events.len() < MOST_INLINE_EVENTS
            && self.size <= LARGEST_INLINE_SCRIPT
        {
            events.push(event);
        } else {
            self.inline = None;
        }
        Ok(())
    }
}
