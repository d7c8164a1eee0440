//! The state of one conversation: what to do next, and whether input is what the script awaits.

use std::collections::VecDeque;
use std::iter::Peekable;
use std::time::Duration;

use serde_json::Value;

use super::error::DialogueError;
use super::rpc::Ids;
use crate::domain::pattern::{JsonDifference, MatchError, Scope, compare, filled_in};
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{Event, FileEffect, NumberedEvent, ScriptFileError, Stream, Until};
use crate::domain::text::Bytes;
use crate::domain::validation::{EventStream, ValidScript};

/// An error quotes this many bytes of input.
const LONGEST_QUOTE: usize = 400;

pub enum Action {
    Write(Stream, Bytes),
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
    events: Peekable<EventStream<'a>>,
    redactor: &'a Redactor,
    /// The events that input may satisfy now. Only JSON-RPC has more than one.
    pending: VecDeque<NumberedEvent>,
    /// How much of a pending event that is counted in bytes has arrived.
    offset: usize,
    satisfied: usize,
    ids: Ids,
}

impl<'a> Dialogue<'a> {
    pub fn new(script: &'a ValidScript, events: EventStream<'a>, redactor: &'a Redactor) -> Self {
        let events = events.peekable();
        Self {
            script,
            events,
            redactor,
            pending: VecDeque::new(),
            offset: 0,
            satisfied: 0,
            ids: Ids::default(),
        }
    }

    pub fn next_action(&mut self) -> Result<Option<Action>, ScriptFileError> {
        if !self.pending.is_empty() {
            return Ok(Some(Action::Receive));
        }
        let Some(NumberedEvent { line, event }) = self.events.next().transpose()? else {
            return Ok(None);
        };
        let action = match event {
            Event::Stdout(text) => Action::Write(Stream::Stdout, text),
            Event::Stderr(text) => Action::Write(Stream::Stderr, text),
            Event::Files(files) => Action::WriteFiles(files),
            Event::Sleep(duration) => Action::Sleep(duration.0),
            Event::Wait(until) => Action::Wait(line, until),
            event if event.uses_terminal() => Action::AtTerminal(NumberedEvent { line, event }),
            event => {
                self.await_input(NumberedEvent { line, event })?;
                Action::Receive
            }
        };
        Ok(Some(action))
    }

    /// JSON-RPC messages that follow one another may come in any order, so all become pending.
    fn await_input(&mut self, first: NumberedEvent) -> Result<(), ScriptFileError> {
        let any_order = self.script.jsonrpc && awaits_json(&first);
        self.pending.push_back(first);
        if any_order {
            while let Some(sibling) = self
                .events
                .next_if(|next| next.as_ref().is_ok_and(awaits_json))
            {
                self.pending.push_back(sibling?);
            }
        }
        Ok(())
    }

    /// The event behind [`Action::Receive`]; after a failure, the one that came closest.
    pub fn awaited(&self) -> &NumberedEvent {
        &self.pending[0]
    }

    /// The first of the remaining events that awaits input.
    pub fn next_awaited(&mut self) -> Result<Option<NumberedEvent>, ScriptFileError> {
        for next in &mut self.events {
            let next = next?;
            if next.event.awaits_input() {
                return Ok(Some(next));
            }
        }
        Ok(None)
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

    /// Output with the caller's ids in its replies.
    pub fn addressed(&mut self, output: Bytes) -> Bytes {
        if self.script.jsonrpc {
            Bytes(self.ids.with_callers_ids(&output))
        } else {
            output
        }
    }

    /// Whether the input completes an event. Wrong input is an error.
    pub fn receive(&mut self, scope: &mut Scope, input: &[u8]) -> Result<bool, DialogueError> {
        let line = without_line_end(input);
        let mut index = 0;
        match &self.awaited().event {
            Event::ExpectJson(_) if line.trim_ascii().is_empty() => return Ok(false),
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
        self.pending.remove(index);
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
        let message: Value =
            serde_json::from_slice(line).map_err(|cause| DialogueError::NotJson {
                cause,
                received: self.quote(line),
            })?;
        let mut closest: Option<(usize, JsonDifference)> = None;
        for (index, pending) in self.pending.iter().enumerate() {
            let Event::ExpectJson(expected) = &pending.event else {
                continue;
            };
            let Some(difference) = self.difference(scope, expected, &message)? else {
                if self.script.jsonrpc {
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
        let Some((index, difference)) = closest else {
            return Err(DialogueError::NothingAwaited);
        };
        self.pending.swap(0, index);
        Err(self.wrong_message(difference, line))
    }

    fn difference(
        &self,
        scope: &mut Scope,
        expected: &Value,
        message: &Value,
    ) -> Result<Option<JsonDifference>, MatchError> {
        scope.bound.clear();
        let strict = self.script.strict_json;
        if self.script.jsonrpc {
            compare(scope, &self.ids.align(expected, message), message, strict)
        } else {
            compare(scope, expected, message, strict)
        }
    }

    fn wrong_message(&self, difference: JsonDifference, line: &[u8]) -> DialogueError {
        let shown = |value: Option<String>| match value {
            Some(text) => self.quote(text.as_bytes()),
            None => "nothing".into(),
        };
        DialogueError::WrongMessage {
            path: difference.path,
            expected: shown(difference.expected),
            received: shown(difference.received),
            message: self.quote(line),
        }
    }

    fn quote(&self, text: &[u8]) -> Bytes {
        self.redactor.excerpt(text, LONGEST_QUOTE)
    }
}

fn awaits_json(numbered: &NumberedEvent) -> bool {
    matches!(numbered.event, Event::ExpectJson(_))
}

fn without_line_end(input: &[u8]) -> &[u8] {
    match input {
        [line @ .., b'\r', b'\n'] | [line @ .., b'\n'] => line,
        _ => input,
    }
}
