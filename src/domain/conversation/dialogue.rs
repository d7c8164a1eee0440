//! The state of one conversation: what to do next, and whether input is what the script awaits.

use std::collections::VecDeque;
use std::iter::Peekable;
use std::time::Duration;

use serde_json::Value;

use super::error::DialogueError;
use super::rpc::Ids;
use crate::domain::pattern::{JsonDifference, Scope, compare, filled_in};
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{Event, NumberedEvent, ScriptFileError, Stream, Until};
use crate::domain::text::Bytes;
use crate::domain::validation::{EventStream, ValidScript};

pub enum Action {
    Write(Stream, Bytes),
    Sleep(Duration),
    /// Pass input to [`Dialogue::receive`] until it is satisfied.
    Receive,
    Wait(u32, Until),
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
        Ok(Some(match event {
            Event::Stdout(text) => Action::Write(Stream::Stdout, text),
            Event::Stderr(text) => Action::Write(Stream::Stderr, text),
            Event::Sleep(duration) => Action::Sleep(duration.0),
            Event::Wait(until) => Action::Wait(line, until),
            awaited => {
                let any_order = self.script.jsonrpc && matches!(awaited, Event::ExpectJson(_));
                self.pending.push_back(NumberedEvent {
                    line,
                    event: awaited,
                });
                let is_sibling = |next: &Result<_, ScriptFileError>| {
                    any_order
                        && matches!(
                            next,
                            Ok(NumberedEvent {
                                event: Event::ExpectJson(_),
                                ..
                            })
                        )
                };
                while let Some(sibling) = self.events.next_if(is_sibling) {
                    self.pending.push_back(sibling?);
                }
                Action::Receive
            }
        }))
    }

    /// The event behind [`Action::Receive`]; after a failure, the one that came closest.
    pub fn awaited(&self) -> &NumberedEvent {
        &self.pending[0]
    }

    /// The first of the remaining events that awaits input.
    pub fn next_awaited(&mut self) -> Result<Option<NumberedEvent>, ScriptFileError> {
        self.events
            .find(|event| {
                event
                    .as_ref()
                    .map_or(true, |next| next.event.awaits_input())
            })
            .transpose()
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
        let line = input
            .strip_suffix(b"\n")
            .map_or(input, |line| line.strip_suffix(b"\r").unwrap_or(line));
        let (mut index, redactor) = (0, self.redactor);
        let shown = |text: &[u8]| redactor.excerpt(text, 400);
        match &self.awaited().event {
            Event::ExpectJson(_) if line.trim_ascii().is_empty() => return Ok(false),
            Event::ExpectJson(_) => index = self.receive_json(scope, line)?,
            Event::Expect(pattern) if !scope.matches(pattern, line)? => {
                let expected = filled_in(scope, pattern)?.0;
                return Err(DialogueError::WrongLine {
                    expected: shown(&expected),
                    received: shown(line),
                });
            }
            Event::ExpectExact(bytes) => {
                let expected = &bytes[self.offset..];
                let same = expected
                    .iter()
                    .zip(input)
                    .take_while(|(a, b)| a == b)
                    .count();
                let at = self.offset + same;
                if same < input.len() {
                    return Err(DialogueError::WrongBytes {
                        at,
                        expected: shown(expected),
                        received: shown(input),
                    });
                }
            }
            _ => {}
        }
        if self
            .bytes_wanted()
            .is_some_and(|wanted| wanted > input.len())
        {
            self.offset += input.len();
            return Ok(false);
        }
        self.pending.remove(index);
        (self.offset, self.satisfied) = (0, self.satisfied + 1);
        Ok(true)
    }

    /// The index of the pending event that takes the message.
    fn receive_json(&mut self, scope: &mut Scope, line: &[u8]) -> Result<usize, DialogueError> {
        let redactor = self.redactor;
        let shown = |text: &[u8]| redactor.excerpt(text, 400);
        let mut message: Value =
            serde_json::from_slice(line).map_err(|cause| DialogueError::NotJson {
                cause,
                received: shown(line),
            })?;
        let mut closest: Option<(usize, JsonDifference)> = None;
        for (index, NumberedEvent { event, .. }) in self.pending.iter().enumerate() {
            let Event::ExpectJson(expected) = event else {
                continue;
            };
            let aligned = self
                .script
                .jsonrpc
                .then(|| self.ids.align(expected, &mut message));
            scope.bound.clear();
            let Some(difference) = compare(
                scope,
                aligned.as_ref().unwrap_or(expected),
                &message,
                self.script.strict_json,
            )?
            else {
                if self.script.jsonrpc {
                    self.ids.received(expected, line);
                }
                return Ok(index);
            };
            if closest
                .as_ref()
                .is_none_or(|(_, best)| best.path == ".method" && difference.path != ".method")
            {
                closest = Some((index, difference));
            }
        }
        let Some((
            index,
            JsonDifference {
                path,
                expected,
                received,
            },
        )) = closest
        else {
            return Err(DialogueError::NothingAwaited);
        };
        self.pending.swap(0, index);
        let value =
            |text: Option<String>| text.map_or("nothing".into(), |text| shown(text.as_bytes()));
        Err(DialogueError::WrongMessage {
            path,
            expected: value(expected),
            received: value(received),
            message: shown(line),
        })
    }
}
