//! Turns the input that a tool consumed into the events that await it.

use std::ops::Range;

use bstr::ByteSlice;

use super::event_log::EventLog;
use super::framing::Framing;
use super::messages::{Message, identifiers};
use crate::domain::conversation::frames::whole_body;
use crate::domain::recording::values::generalise::Generaliser;
use crate::domain::recording::values::spelling::Spelling;
use crate::domain::recording::values::splice::clipped;
use crate::domain::redaction::{Redactor, Secret};
use crate::domain::scenario::Event;
use crate::domain::system::AdapterError;

pub struct AwaitedInput<'a> {
    input: &'a [u8],
    framing: Framing,
    redactor: &'a Redactor,
    secrets: Vec<Secret>,
    ignored: Vec<&'a str>,
    /// How much of the input the tool has been offered so far.
    offered: usize,
    /// How much of the input has its events.
    written: usize,
}

impl<'a> AwaitedInput<'a> {
    pub fn new(
        input: &'a [u8],
        framing: Framing,
        redactor: &'a Redactor,
        secrets: Vec<Secret>,
        ignored: &'a [String],
    ) -> Self {
        Self {
            input,
            framing,
            redactor,
            secrets,
            ignored: ignored.iter().map(String::as_str).collect(),
            offered: 0,
            written: 0,
        }
    }

    pub fn offer(&mut self, length: usize) {
        self.offered = self.input.len().min(self.offered + length);
    }

    pub fn is_all_offered(&self) -> bool {
        self.offered == self.input.len()
    }

    /// Writes the events for what has been offered. Half a line waits for its end.
    pub fn flush(
        &mut self,
        has_ended: bool,
        generaliser: &mut Generaliser,
        events: &mut EventLog,
    ) -> Result<(), AdapterError> {
        if self.framing == Framing::Lsp {
            return self.flush_frames(generaliser, events);
        }
        while self.written < self.offered {
            if self.framing == Framing::Bytes {
                return self.flush_as_bytes(generaliser, events);
            }
            let end = match self.input[self.written..].find_byte(b'\n') {
                Some(length) => self.written + length + 1,
                None if has_ended => self.offered,
                // This line never ends, so replay must not wait for that.
                None => return self.flush_as_bytes(generaliser, events),
            };
            if end > self.offered {
                break;
            }
            events.push(self.line_event(end, generaliser))?;
            self.written = end;
        }
        Ok(())
    }

    /// From the first frame that is bad or never ends, the input is mere bytes.
    fn flush_frames(
        &mut self,
        generaliser: &mut Generaliser,
        events: &mut EventLog,
    ) -> Result<(), AdapterError> {
        while self.written < self.offered {
            let start = self.written;
            let body =
                whole_body(&self.input[start..]).map(|body| start + body.start..start + body.end);
            if body.as_ref().is_some_and(|body| body.end > self.offered) {
                break;
            }
            let message = body.and_then(|body| Some((body.end, self.message(body, generaliser)?)));
            let Some((end, event)) = message else {
                self.framing = Framing::Bytes;
                return self.flush_as_bytes(generaliser, events);
            };
            events.push(event)?;
            self.written = end;
        }
        Ok(())
    }

    fn line_event(&self, end: usize, generaliser: &mut Generaliser) -> Event {
        let start = self.written;
        let line = self.input[start..end].lines().next().unwrap_or_default();
        let span = start..start + line.len();
        if (self.framing == Framing::JsonRpc || line.starts_with(b"{"))
            && let Some(event) = self.message(span.clone(), generaliser)
        {
            return event;
        }
        Event::Expect(generaliser.pattern(line, &clipped(&self.secrets, span)))
    }

    /// Gives `None` unless this part of the input is JSON.
    fn message(&self, span: Range<usize>, generaliser: &mut Generaliser) -> Option<Event> {
        let line = &self.input[span.clone()];
        if self.framing.protocol().is_some() {
            generaliser.spelling = Spelling::Uris;
        }
        let mut message = Message {
            line,
            secrets: &clipped(&self.secrets, span),
            ignored: &self.ignored,
            kept: identifiers(line),
            redactor: self.redactor,
            generaliser,
        };
        let expectation = message.expectation();
        generaliser.spelling = Spelling::Plain;
        expectation.map(Event::ExpectJson)
    }

    fn flush_as_bytes(
        &mut self,
        generaliser: &mut Generaliser,
        events: &mut EventLog,
    ) -> Result<(), AdapterError> {
        let bytes = &self.input[self.written..self.offered];
        let secrets = clipped(&self.secrets, self.written..self.offered);
        generaliser.note_redacted(&secrets);
        let mut copied = 0;
        for secret in secrets {
            if copied < secret.span.start {
                events.push(Event::ExpectExact(bytes[copied..secret.span.start].into()))?;
            }
            events.push(Event::ExpectBytes(secret.span.len()))?;
            copied = secret.span.end;
        }
        if copied < bytes.len() {
            events.push(Event::ExpectExact(bytes[copied..].into()))?;
        }
        self.written = self.offered;
        Ok(())
    }
}
