//! The state of one conversation: what to do next, and whether input is what the script awaits.

use std::time::Duration;

use super::documents::must_precede;
use super::due::DueEvents;
use super::error::DialogueError;
use super::filling::{FillTarget, Filling};
use super::frames::reframed;
use super::judge::Judge;
use super::pings::without_pings;
use super::quoting::masked_part;
use super::rpc::{Addressed, Ids};
use super::uris::Uris;
use crate::domain::pattern::{JsonDifference, Scope, filled_in};
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{
    Event, FileEffect, NumberedEvent, Protocol, ScriptFileError, Stream, Until,
};
use crate::domain::text::{Bytes, JsonText};
use crate::domain::validation::{EventStream, ValidScript};

/// An error quotes this many bytes of input.
const LONGEST_QUOTE: usize = 400;

pub enum Action {
    Write(Stream, Bytes),
    /// A message with templates in it, for stdout.
    Send(JsonText),
    WriteFiles(Vec<FileEffect>),
    Sleep(Duration),
    /// Pass input to [`Dialogue::receive`] until it is satisfied.
    Receive,
    Wait(u32, Until),
    /// Call [`Dialogue::note_typed`] once an event that awaits typing is satisfied.
    AtTerminal(NumberedEvent),
}

pub struct Dialogue<'a> {
    script: &'a ValidScript,
    due: DueEvents<'a>,
    redactor: &'a Redactor,
    /// How much of a pending event that is counted in bytes has arrived.
    offset: usize,
    satisfied: usize,
    ids: Ids,
    uris: Uris,
}

impl<'a> Dialogue<'a> {
    pub fn new(script: &'a ValidScript, events: EventStream<'a>, redactor: &'a Redactor) -> Self {
        let events = if script.is_mcp {
            without_pings(events)
        } else {
            events
        };
        Self {
            script,
            due: DueEvents::new(script, events),
            redactor,
            offset: 0,
            satisfied: 0,
            ids: Ids::default(),
            uris: Uris::default(),
        }
    }

    pub fn next_action(&mut self) -> Result<Option<Action>, ScriptFileError> {
        let Some(NumberedEvent { line, event }) = self.due.next_due()? else {
            return Ok(self.due.awaits_input().then_some(Action::Receive));
        };
        let action = match event {
            Event::Stdout(text) => Action::Write(Stream::Stdout, text),
            Event::Stderr(text) => Action::Write(Stream::Stderr, text),
            Event::SendJson(message) if message.as_str().contains("{{") => Action::Send(message),
            Event::SendJson(message) => {
                Action::Write(Stream::Stdout, format!("{message}\n").into())
            }
            Event::Files(files) => Action::WriteFiles(files),
            Event::Sleep(duration) => Action::Sleep(duration.0),
            Event::Wait(until) => Action::Wait(line, until),
            event => Action::AtTerminal(NumberedEvent { line, event }),
        };
        Ok(Some(action))
    }

    /// The event behind [`Action::Receive`]; after a failure, the one that came closest.
    pub fn awaited(&self) -> &NumberedEvent {
        self.due.first_pending()
    }

    /// The first of the remaining events that awaits input.
    pub fn next_awaited(&mut self) -> Result<Option<NumberedEvent>, ScriptFileError> {
        self.due.next_awaited()
    }

    pub fn note_typed(&mut self) {
        self.satisfied += 1;
    }

    pub fn is_settled(&self) -> bool {
        self.satisfied == self.script.expects
    }

    /// How many bytes the awaited event still lacks, or `None` if it awaits a line.
    pub fn bytes_wanted(&self) -> Option<usize> {
        match &self.awaited().event {
            Event::ExpectExact(bytes) => Some(bytes.len() - self.offset),
            Event::ExpectBytes(count) => Some(count - self.offset),
            _ => None,
        }
    }

    pub fn awaits_frame(&self) -> bool {
        self.script.protocol == Some(Protocol::Lsp)
            && matches!(self.awaited().event, Event::ExpectJson(_))
    }

    pub fn filling(&self, target: FillTarget, template: &str) -> Filling<'_> {
        Filling::new(&self.uris, target, template)
    }

    /// Output for stdout, with the caller's ids in it and in the protocol's framing.
    pub fn addressed(&mut self, output: Bytes) -> Addressed {
        let text = match self.script.protocol {
            None => output.0,
            Some(Protocol::Jsonrpc) => return self.ids.with_callers_ids(&output),
            Some(Protocol::Lsp) => reframed(&output, |body| {
                let mut message = Addressed::default();
                self.ids.append(body, &mut message);
                message.text
            }),
        };
        Addressed::whole(text)
    }

    /// Whether the input completes an event. Wrong input is an error.
    pub fn receive(&mut self, scope: &mut Scope, input: &[u8]) -> Result<bool, DialogueError> {
        let line = without_line_end(input);
        let mut index = 0;
        match &self.awaited().event {
            Event::ExpectJson(_) if line.trim_ascii().is_empty() && !self.awaits_frame() => {
                return Ok(false);
            }
            Event::ExpectJson(_) => index = self.receive_json(scope, line)?,
            Event::Expect(pattern) => self.check_line(scope, pattern, line)?,
            Event::ExpectExact(bytes) => self.check_bytes(&bytes[self.offset..], input)?,
            _ => {}
        }
        if let Some(wanted) = self.bytes_wanted()
            && wanted > input.len()
        {
            self.offset += input.len();
            return Ok(false);
        }
        self.due.satisfy(index);
        self.offset = 0;
        self.satisfied += 1;
        Ok(true)
    }

    fn check_line(
        &self,
        scope: &mut Scope,
        pattern: &[u8],
        line: &[u8],
    ) -> Result<(), DialogueError> {
        if scope.matches(pattern, line)? {
            return Ok(());
        }
        Err(DialogueError::WrongLine {
            expected: self.quote(&filled_in(scope, pattern)?.text),
            received: self.quote(line),
        })
    }

    fn check_bytes(&self, expected: &[u8], input: &[u8]) -> Result<(), DialogueError> {
        if expected.starts_with(input) {
            return Ok(());
        }
        let same = expected.iter().zip(input).take_while(|(a, b)| a == b);
        Err(DialogueError::WrongBytes {
            at: self.offset + same.count(),
            expected: self.quote(expected),
            received: self.quote(input),
        })
    }

    /// The index of the pending event that takes the message.
    fn receive_json(&mut self, scope: &mut Scope, line: &[u8]) -> Result<usize, DialogueError> {
        let message = serde_json::from_slice(line).map_err(|cause| DialogueError::NotJson {
            cause,
            received: self.quote(line),
        })?;
        let mut judge = Judge::new(self.script, &self.ids, message);
        if self.script.protocol.is_some() {
            judge.decode_uris(line, &mut self.uris, scope);
        }
        let mut overtaken = None;
        let mut closest: Option<(usize, JsonDifference)> = None;
        for (index, pending) in self.due.pending().enumerate() {
            let Event::ExpectJson(expected) = &pending.event else {
                continue;
            };
            let Some(difference) = judge.difference(scope, expected)? else {
                if let Some(earlier) = self.due_before(index, expected) {
                    overtaken.get_or_insert(earlier);
                    continue;
                }
                if self.script.protocol.is_some() {
                    self.ids.received(expected, line);
                }
                return Ok(index);
            };
            // An event with the right method says more about the fault than one with another.
            let is_closer = match &closest {
                Some((_, best)) => best.path.is_method() && !difference.path.is_method(),
                None => true,
            };
            if is_closer {
                closest = Some((index, difference));
            }
        }
        if let Some(index) = overtaken {
            self.due.put_first(index);
            return Err(DialogueError::TooEarly(self.quote(line)));
        }
        let Some((index, difference)) = closest else {
            return Err(DialogueError::NothingAwaited);
        };
        self.due.put_first(index);
        Err(self.wrong_message(difference, line))
    }

    /// The index of a pending event that must come before the one at `index`.
    fn due_before(&self, index: usize, later: &serde_json::Value) -> Option<usize> {
        if self.script.protocol != Some(Protocol::Lsp) {
            return None;
        }
        self.due.pending().take(index).position(
            |pending| matches!(&pending.event, Event::ExpectJson(it) if must_precede(it, later)),
        )
    }

    fn wrong_message(&self, difference: JsonDifference, line: &[u8]) -> DialogueError {
        let shown = |value: Option<String>| match value {
            Some(text) => self.quote(text.as_bytes()),
            None => "nothing".into(),
        };
        let received = difference
            .received
            .map(|part| masked_part(self.redactor, line, &difference.path, part));
        DialogueError::WrongMessage {
            path: difference.path,
            expected: shown(difference.expected),
            received: shown(received),
            message: self.quote(line),
        }
    }

    fn quote(&self, text: &[u8]) -> Bytes {
        self.redactor.excerpt(text, LONGEST_QUOTE)
    }
}

fn without_line_end(input: &[u8]) -> &[u8] {
    match input {
        [line @ .., b'\r', b'\n'] | [line @ .., b'\n'] => line,
        _ => input,
    }
}
