//! Reads the input that a script awaits.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::error::InputError;
use crate::domain::conversation::{Dialogue, DialogueError, first_message, frames, pong, refusal};
use crate::domain::limits::{self, DEFAULT_TIMEOUT};
use crate::domain::pattern::Scope;
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{Stream, Until};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, GoDuration};
use crate::domain::validation::ValidScript;
use crate::ports::{Caller, Input, Want};

/// A client may write a message in pieces. One that is too many gets this long to be whole.
const PATIENCE: Duration = Duration::from_millis(200);
const CHUNK: usize = 64 << 10;

/// What a listener does once it has used up the input that was read earlier.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    HeardOnly,
    /// It reads on, and keeps that for other listeners.
    Keeping,
    Onward,
}

pub struct InputListener<'a> {
    pub caller: &'a dyn Caller,
    pub script: &'a ValidScript,
    redactor: &'a Redactor,
    heard: &'a RefCell<Vec<u8>>,
    /// How much of `heard` this listener has taken.
    taken: Cell<usize>,
    reach: Reach,
    /// The last input, if it was wrong or too much.
    refused: RefCell<Vec<u8>>,
}

impl<'a> InputListener<'a> {
    pub fn new(
        caller: &'a dyn Caller,
        script: &'a ValidScript,
        redactor: &'a Redactor,
        heard: &'a RefCell<Vec<u8>>,
        reach: Reach,
    ) -> Self {
        Self {
            caller,
            script,
            redactor,
            heard,
            taken: Cell::new(0),
            reach,
            refused: RefCell::default(),
        }
    }

    fn read(&self, want: Want, timeout: Duration) -> Result<Input, AdapterError> {
        let mut heard = self.heard.borrow_mut();
        let left = &heard[self.taken.get()..];
        let enough = match want {
            Want::Line => left.find_byte(b'\n').map(|end| end + 1),
            Want::UpTo(most) => (!left.is_empty()).then(|| most.min(left.len())),
        };
        if let Some(length) = enough {
            self.taken.update(|taken| taken + length);
            return Ok(Input::Data(left[..length].to_vec()));
        }
        let start = left.to_vec();
        if self.reach == Reach::HeardOnly {
            return Ok(Input::Silence(start));
        }
        let mut input = self.caller.read(want, timeout)?;
        if let (Want::Line, Input::Data(line)) = (want, &mut input)
            && start.is_empty()
        {
            self.answer_pings(line)?;
        }
        if let (Reach::Keeping, Input::Data(data) | Input::Silence(data)) = (self.reach, &input) {
            heard.extend(data);
        }
        self.taken.set(heard.len());
        Ok(match input {
            _ if start.is_empty() => input,
            Input::Data(rest) => Input::Data([start, rest].concat()),
            Input::Silence(rest) => Input::Silence([start, rest].concat()),
            Input::End => Input::Data(start),
            Input::Signal(_) => input,
        })
    }

    /// They are taken out of the input as it first comes, so that no other listener answers them again.
    fn answer_pings(&self, input: &mut Vec<u8>) -> Result<(), AdapterError> {
        if !self.script.is_mcp {
            return Ok(());
        }
        let mut others = Vec::new();
        for line in input.lines_with_terminator() {
            match pong(line) {
                Some(reply) => drop(self.caller.write(Stream::Stdout, reply.as_bytes())?),
                None => others.extend(line),
            }
        }
        *input = others;
        Ok(())
    }

    pub fn timeout(&self) -> GoDuration {
        self.script.timeout.unwrap_or(GoDuration(DEFAULT_TIMEOUT))
    }

    /// Reads until the dialogue has accepted one event.
    pub fn receive(&self, dialogue: &mut Dialogue, scope: &mut Scope) -> Result<(), InputError> {
        let began = Instant::now();
        loop {
            let time_left = self.timeout().0.saturating_sub(began.elapsed());
            let input = match dialogue.bytes_wanted() {
                Some(0) => Input::Data(Vec::new()),
                Some(count) => self.read(Want::UpTo(count), time_left)?,
                None if dialogue.awaits_frame() => self.read_frame(time_left)?,
                None => self.read(Want::Line, time_left)?,
            };
            match input {
                Input::Data(data) => match dialogue.receive(scope, &data) {
                    Ok(true) => return Ok(()),
                    Ok(false) => {}
                    Err(error) => {
                        self.refused.replace(data);
                        return Err(error.into());
                    }
                },
                Input::End => return Err(InputError::Ended),
                Input::Signal(signal) => return Err(InputError::SignalInstead(signal)),
                Input::Silence(partial) => return Err(self.timed_out(&partial)),
            }
        }
    }

    /// The data is the body of the frame.
    fn read_frame(&self, timeout: Duration) -> Result<Input, InputError> {
        let began = Instant::now();
        let mut frame = Vec::new();
        let mut header = None;
        loop {
            let want = match &header {
                None => Want::Line,
                Some(frames::Header { body, .. }) if frame.len() == body.end => {
                    return Ok(Input::Data(frame.split_off(body.start)));
                }
                Some(header) => Want::UpTo(header.body.end - frame.len()),
            };
            match self.read(want, timeout.saturating_sub(began.elapsed()))? {
                Input::Data(blank) if frame.is_empty() && blank.trim_ascii().is_empty() => {}
                Input::Data(data) => frame.extend(data),
                Input::Silence(rest) => return Ok(Input::Silence([frame, rest].concat())),
                other => return Ok(other),
            }
            if header.is_none() {
                header = frames::header(&frame).map_err(|cause| DialogueError::BadFrame {
                    cause,
                    received: self.redactor.excerpt(&frame, 400),
                })?;
            }
        }
    }

    /// The JSON-RPC error for the request that caused this failure, if one did.
    pub fn refusal(&self, cause: &InputError, reason: &str) -> Option<Bytes> {
        let protocol = self.script.protocol?;
        let mut input = self.refused.take();
        if matches!(cause, InputError::Extra(_)) {
            while first_message(protocol, &input).is_none()
                && input.len() < limits::INPUT_BYTES
                && let Ok(Input::Data(more)) = self.read(Want::UpTo(CHUNK), PATIENCE)
            {
                input.extend(more);
            }
            input = first_message(protocol, &input).unwrap_or(&input).to_vec();
        }
        refusal(protocol, &input, reason)
    }

    /// Gives the signal that ended the wait, if one did.
    pub fn wait(&self, until: Until) -> Result<Option<i32>, InputError> {
        let has_protocol = self.script.protocol.is_some();
        // A script that describes its input describes all of it.
        let is_strict = self.script.expects > self.script.answers || has_protocol;
        loop {
            let has_leftover = has_protocol && self.taken.get() < self.heard.borrow().len();
            let mut input = match until {
                Until::Signal if !has_leftover => self.caller.await_signal(has_protocol)?,
                _ => self.read(Want::UpTo(CHUNK), self.timeout().0)?,
            };
            if let (true, Input::Data(extra)) = (self.script.is_mcp, &mut input) {
                if !extra.ends_with(b"\n")
                    && let Input::Data(rest) | Input::Silence(rest) =
                        self.read(Want::Line, PATIENCE)?
                {
                    extra.extend(rest);
                }
                self.answer_pings(extra)?;
            }
            match input {
                Input::Data(extra) if is_strict && !extra.trim_ascii().is_empty() => {
                    let quoted = self.redactor.excerpt(extra.trim_ascii_end(), 400);
                    self.refused.replace(extra);
                    return Err(InputError::Extra(quoted));
                }
                Input::Data(_) => {}
                Input::End => return Ok(None),
                Input::Signal(signal) => return Ok(Some(signal)),
                Input::Silence(partial) => return Err(self.timed_out(&partial)),
            }
        }
    }

    fn timed_out(&self, partial: &[u8]) -> InputError {
        if partial.is_empty() {
            InputError::Silence(self.timeout())
        } else {
            InputError::UnfinishedLine(self.timeout(), self.redactor.excerpt(partial, 200))
        }
    }
}
