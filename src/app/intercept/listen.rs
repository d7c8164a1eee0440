//! Reads the input that a script awaits.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::error::InputError;
use crate::domain::conversation::Dialogue;
use crate::domain::limits::DEFAULT_TIMEOUT;
use crate::domain::pattern::Scope;
use crate::domain::redaction::Redactor;
use crate::domain::scenario::Until;
use crate::domain::system::AdapterError;
use crate::domain::text::GoDuration;
use crate::domain::validation::ValidScript;
use crate::ports::{Caller, Input, Want};

/// What a listener does once it has used up the input that was read earlier.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    HeardOnly,
    /// It reads on, and keeps that for other listeners.
    Keeping,
    Onward,
}

pub struct Listener<'a> {
    pub caller: &'a dyn Caller,
    pub script: &'a ValidScript,
    redactor: &'a Redactor,
    heard: &'a RefCell<Vec<u8>>,
    /// How much of `heard` this listener has taken.
    taken: Cell<usize>,
    reach: Reach,
}

impl<'a> Listener<'a> {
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
        let input = self.caller.read(want, timeout)?;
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
                None => self.read(Want::Line, time_left)?,
            };
            match input {
                Input::Data(data) => {
                    if dialogue.receive(scope, &data)? {
                        return Ok(());
                    }
                }
                Input::End => return Err(InputError::Ended),
                Input::Signal(signal) => return Err(InputError::SignalInstead(signal)),
                Input::Silence(partial) => return Err(self.timed_out(&partial)),
            }
        }
    }

    /// Gives the signal that ended the wait, if one did.
    pub fn wait(&self, until: Until) -> Result<Option<i32>, InputError> {
        // A script that describes its input describes all of it.
        let is_strict = self.script.expects > 0 || self.script.jsonrpc;
        loop {
            let has_leftover = self.script.jsonrpc && self.taken.get() < self.heard.borrow().len();
            let input = match until {
                Until::Signal if !has_leftover => self.caller.await_signal(self.script.jsonrpc)?,
                _ => self.read(Want::UpTo(64 << 10), self.timeout().0)?,
            };
            match input {
                Input::Data(extra) if is_strict && !extra.trim_ascii().is_empty() => {
                    return Err(InputError::Extra(
                        self.redactor.excerpt(extra.trim_ascii_end(), 400),
                    ));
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
