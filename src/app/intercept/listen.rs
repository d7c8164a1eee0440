//! Reads the input that a script awaits.

use std::time::Instant;

use super::error::InputError;
use crate::domain::conversation::Dialogue;
use crate::domain::limits::DEFAULT_TIMEOUT;
use crate::domain::pattern::Scope;
use crate::domain::redaction::Redactor;
use crate::domain::scenario::Until;
use crate::domain::text::GoDuration;
use crate::domain::validation::ValidScript;
use crate::ports::{Caller, Input, Want};

pub struct Listener<'a> {
    pub caller: &'a dyn Caller,
    pub script: &'a ValidScript,
    pub redactor: &'a Redactor,
}

impl Listener<'_> {
    fn timeout(&self) -> GoDuration {
        self.script.timeout.unwrap_or(GoDuration(DEFAULT_TIMEOUT))
    }

    /// Reads until the dialogue has accepted one event.
    pub fn receive(&self, dialogue: &mut Dialogue, scope: &mut Scope) -> Result<(), InputError> {
        let began = Instant::now();
        loop {
            let time_left = self.timeout().0.saturating_sub(began.elapsed());
            let input = match dialogue.bytes_wanted() {
                Some(0) => Input::Data(Vec::new()),
                Some(count) => self.caller.read(Want::UpTo(count), time_left)?,
                None => self.caller.read(Want::Line, time_left)?,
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
            let input = match until {
                Until::Eof => self.caller.read(Want::UpTo(64 << 10), self.timeout().0)?,
                Until::Signal => self.caller.await_signal(self.script.jsonrpc)?,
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
