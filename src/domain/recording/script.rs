//! Turns the frames of a call into the events of a script.

use std::ops::Range;
use std::time::Duration;

use bstr::ByteSlice;

use super::call::{Channel, Frames};
use super::generalise::{Generaliser, clipped};
use super::messages::Message;
use crate::domain::conversation::is_rpc_message;
use crate::domain::redaction::{Redactor, Secret};
use crate::domain::scenario::{Event, Until};
use crate::domain::system::AdapterError;
use crate::domain::text::GoDuration;

/// A shorter gap is the noise of scheduling.
pub const SHORTEST_PAUSE: Duration = Duration::from_millis(25);
/// Replay refuses a longer one by default.
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
const PREFERRED_EVENT: usize = 4 << 10;
const LARGEST_EVENT: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    JsonRpc,
    Lines,
    Bytes,
}

impl Framing {
    pub fn of(input: &[u8]) -> Self {
        if input
            .lines()
            .find(|line| !line.is_empty())
            .is_some_and(is_rpc_message)
        {
            Self::JsonRpc
        } else if input.is_utf8() && input.find_byteset("\r\0").is_none() {
            Self::Lines
        } else {
            Self::Bytes
        }
    }
}

/// Output that has been seen but not yet made into events.
#[derive(Default)]
pub struct Backlog {
    secrets: Vec<Secret>,
    bytes: Vec<u8>,
    /// The place of `bytes` in the stream.
    offset: usize,
}

impl Backlog {
    pub fn new(secrets: Vec<Secret>) -> Self {
        Self {
            secrets,
            ..Self::default()
        }
    }
}

pub struct ScriptWriter<'a, 'g> {
    pub generaliser: &'a mut Generaliser<'g>,
    pub redactor: &'a Redactor,
    pub framing: Framing,
    pub timing: bool,
    /// All that the tool consumed.
    pub input: &'a [u8],
    pub input_secrets: Vec<Secret>,
    /// The tool consumed everything that it was offered, so the end of the input is part of the exchange.
    pub took_all: bool,
    pub stdout: Backlog,
    pub stderr: Backlog,
    pub emit: &'a mut dyn FnMut(Event) -> Result<(), AdapterError>,
}

#[derive(Default)]
pub struct Written {
    pub is_template: bool,
    pub longest_wait: Duration,
}

impl ScriptWriter<'_, '_> {
    /// `lasted` is `None` for a call that was killed outright.
    pub fn write(
        mut self,
        frames: Frames,
        lasted: Option<Duration>,
    ) -> Result<Written, AdapterError> {
        let mut written = Written::default();
        let (mut offered, mut expected, mut signalled) = (0, 0, false);
        let (mut previous_at, mut previous_channel) = (Duration::ZERO, Channel::Stdin);
        for frame in frames {
            let frame = frame?;
            let gap = frame
                .at
                .saturating_sub(std::mem::replace(&mut previous_at, frame.at));
            let is_output = matches!(frame.channel, Channel::Stdout | Channel::Stderr);
            let pauses = is_output && self.timing && gap >= SHORTEST_PAUSE;
            let is_relevant = match frame.channel {
                Channel::Stdin => offered < self.input.len(),
                Channel::StdinEnd => self.took_all && !self.input.is_empty(),
                Channel::Signal => !signalled,
                _ => true,
            };
            if !is_relevant {
                continue;
            }
            let switched = std::mem::replace(&mut previous_channel, frame.channel) != frame.channel;
            if switched || pauses {
                // Half a message is of no use to the caller, so it can wait for its other half.
                self.flush(
                    self.framing != Framing::JsonRpc || frame.channel == Channel::Signal,
                    &mut written,
                )?;
                expected = self.expect(expected..offered, frame.channel == Channel::StdinEnd)?;
            }
            if pauses {
                self.pause(gap)?;
            }
            match frame.channel {
                Channel::Stdin => offered = self.input.len().min(offered + frame.data.len()),
                Channel::StdinEnd => (self.emit)(Event::Wait(Until::Eof))?,
                Channel::Signal => {
                    (self.emit)(Event::Wait(Until::Signal)).map(|()| signalled = true)?
                }
                Channel::Stdout => self.stdout.bytes.extend(&frame.data),
                Channel::Stderr => self.stderr.bytes.extend(&frame.data),
            }
            let backlog = self.stdout.bytes.len() + self.stderr.bytes.len();
            if !is_output {
                written.longest_wait = written
                    .longest_wait
                    .max(gap * u32::from(frame.channel != Channel::Signal));
            } else if backlog > LARGEST_EVENT
                && (self.framing != Framing::JsonRpc || frame.data.contains(&b'\n'))
            {
                self.flush(!frame.data.contains(&b'\n'), &mut written)?;
            }
        }
        self.flush(true, &mut written)?;
        self.expect(expected..offered, false)?;
        match lasted.map(|lasted| lasted.saturating_sub(previous_at)) {
            None if !signalled => (self.emit)(Event::Wait(Until::Signal))?,
            Some(gap) if self.timing && gap >= SHORTEST_PAUSE => self.pause(gap)?,
            _ => {}
        }
        Ok(written)
    }

    fn pause(&mut self, gap: Duration) -> Result<(), AdapterError> {
        (self.emit)(Event::Sleep(GoDuration(Duration::from_millis(
            gap.min(LONGEST_PAUSE).as_millis() as u64,
        ))))
    }

    /// Emits events for a span of the input and returns how far they reach. Half a line waits for its end.
    fn expect(&mut self, span: Range<usize>, at_end: bool) -> Result<usize, AdapterError> {
        let mut at = span.start;
        while at < span.end {
            let length = self.input[at..].find_byte(b'\n').map(|length| length + 1);
            let end = match length {
                _ if self.framing == Framing::Bytes => None,
                Some(length) if at + length > span.end => break,
                Some(length) => Some(at + length),
                None => at_end.then_some(span.end),
            };
            let Some(end) = end else {
                return self.expect_bytes(at..span.end).map(|()| span.end);
            };
            let line = self.input[at..end].lines().next().unwrap_or_default();
            let secrets = clipped(&self.input_secrets, at..at + line.len());
            let mut message = Message {
                line,
                secrets: &secrets,
                redactor: self.redactor,
                generaliser: self.generaliser,
            };
            let is_json = self.framing == Framing::JsonRpc || line.starts_with(b"{");
            let event = match is_json.then(|| message.expectation()).flatten() {
                Some(value) => Event::ExpectJson(value),
                None => Event::Expect(self.generaliser.pattern(line, &secrets)),
            };
            (self.emit)(event)?;
            at = end;
        }
        Ok(at)
    }

    fn expect_bytes(&mut self, span: Range<usize>) -> Result<(), AdapterError> {
        let (bytes, mut copied) = (&self.input[span.clone()], 0);
        for secret in clipped(&self.input_secrets, span) {
            if copied < secret.span.start {
                (self.emit)(Event::ExpectExact(bytes[copied..secret.span.start].into()))?;
            }
            (self.emit)(Event::ExpectBytes(secret.span.len()))?;
            copied = secret.span.end;
            self.generaliser.redacted.insert(secret.origin.to_string());
        }
        if copied < bytes.len() {
            (self.emit)(Event::ExpectExact(bytes[copied..].into()))
        } else {
            Ok(())
        }
    }

    /// Emits the backlogs: their whole lines, or `everything`.
    fn flush(&mut self, everything: bool, written: &mut Written) -> Result<(), AdapterError> {
        for (backlog, event) in [
            (&mut self.stdout, Event::Stdout as fn(_) -> _),
            (&mut self.stderr, Event::Stderr),
        ] {
            let whole_lines = backlog.bytes.rfind_byte(b'\n').map_or(0, |last| last + 1);
            let taken: Vec<u8> = backlog
                .bytes
                .drain(
                    ..if everything {
                        backlog.bytes.len()
                    } else {
                        whole_lines
                    },
                )
                .collect();
            let mut rest = &taken[..];
            while !rest.is_empty() {
                let piece;
                (piece, rest) = rest.split_at(event_length(rest));
                let secrets = clipped(
                    &backlog.secrets,
                    backlog.offset..backlog.offset + piece.len(),
                );
                backlog.offset += piece.len();
                let output =
                    self.generaliser
                        .output(piece, &secrets, self.framing == Framing::Bytes);
                written.is_template |= output.template != output.plain;
                (self.emit)(event(output.template))?;
            }
        }
        Ok(())
    }
}

/// A line that looks like a JSON message gets an event of its own, so that the script diffs well.
fn event_length(output: &[u8]) -> usize {
    let is_message = |line: &[u8]| line.starts_with(b"{\"") || line.starts_with(b"[{");
    let mut length = 0;
    for line in output.lines_with_terminator() {
        if length > 0
            && (is_message(line) || is_message(output) || length + line.len() > PREFERRED_EVENT)
        {
            break;
        }
        length += line.len();
    }
    length
}
