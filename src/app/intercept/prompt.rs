//! Carries out the events of a script that use the caller's terminal.

use std::time::Instant;

use bstr::ByteSlice;

use super::error::InputError;
use crate::domain::conversation::DialogueError;
use crate::domain::pattern::{Scope, filled_in};
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{END_KEY, Event, TerminalMode, edited, with_plain_enter};
use crate::domain::text::GoDuration;
use crate::ports::{Caller, CallerTerminal, Input};

const INTERRUPT_KEY: u8 = 0x03;
const LONGEST_QUOTE: usize = 400;

/// Dropping it gives the terminal its settings back.
pub struct Prompter<'a> {
    caller: &'a dyn Caller,
    redactor: &'a Redactor,
    timeout: GoDuration,
    /// Most scripts need no terminal, so it is opened on first use.
    terminal: Option<Box<dyn CallerTerminal>>,
    mode: TerminalMode,
}

impl<'a> Prompter<'a> {
    pub fn new(caller: &'a dyn Caller, redactor: &'a Redactor, timeout: GoDuration) -> Self {
        Self {
            caller,
            redactor,
            timeout,
            terminal: None,
            mode: TerminalMode::Normal,
        }
    }

    /// The text of a `tty` event must have been rendered.
    pub fn perform(&mut self, event: &Event, scope: &mut Scope) -> Result<(), InputError> {
        match event {
            Event::Tty(text) => Ok(self.terminal()?.show(text)?),
            Event::Terminal(mode) => {
                self.mode = *mode;
                Ok(self.terminal()?.set_mode(*mode)?)
            }
            Event::ExpectTty(pattern) => self.expect_line(pattern, scope),
            Event::ExpectKeys(keys) => self.expect_keys(&with_plain_enter(keys)),
            Event::ExpectAnyKeys(count) => self.expect_any_keys(*count),
            _ => Ok(()),
        }
    }

    fn terminal(&mut self) -> Result<&mut dyn CallerTerminal, InputError> {
        let terminal = match self.terminal.take() {
            Some(terminal) => terminal,
            None => self.caller.terminal().ok_or(InputError::NoTerminal)?,
        };
        Ok(&mut **self.terminal.insert(terminal))
    }

    fn key(&mut self, began: Instant) -> Result<u8, InputError> {
        let time_left = self.timeout.0.saturating_sub(began.elapsed());
        match self.terminal()?.read_byte(time_left)? {
            Input::Data(key) => Ok(with_plain_enter(&key).first().copied().unwrap_or(END_KEY)),
            Input::End => Ok(END_KEY),
            Input::Signal(signal) => Err(InputError::SignalInstead(signal)),
            Input::Silence(_) => Err(InputError::Silence(self.timeout)),
        }
    }

    /// A key of an answer, which one that gives up is not.
    fn answer_key(&mut self, began: Instant) -> Result<u8, InputError> {
        match self.key(began)? {
            END_KEY | INTERRUPT_KEY => Err(InputError::Ended),
            key => Ok(key),
        }
    }

    fn expect_line(&mut self, pattern: &[u8], scope: &mut Scope) -> Result<(), InputError> {
        let began = Instant::now();
        let mut line = Vec::new();
        loop {
            match self.answer_key(began)? {
                b'\n' => break,
                key => line.push(key),
            }
        }
        if self.mode.gives_keys() {
            line = edited(&line);
        }
        if scope.matches(pattern, &line).map_err(DialogueError::from)? {
            return Ok(());
        }
        if pattern.contains_str(".secret") {
            return Err(InputError::WrongHiddenAnswer);
        }
        let expected = filled_in(scope, pattern).map_err(DialogueError::from)?;
        Err(self.wrong(&expected.text, &line))
    }

    fn expect_keys(&mut self, expected: &[u8]) -> Result<(), InputError> {
        let began = Instant::now();
        let mut received = Vec::new();
        while received != expected {
            received.push(self.key(began)?);
            if !expected.starts_with(&received) {
                return Err(self.wrong(expected, &received));
            }
        }
        Ok(())
    }

    fn expect_any_keys(&mut self, count: usize) -> Result<(), InputError> {
        let began = Instant::now();
        for _ in 0..count {
            if self.answer_key(began)? == b'\n' {
                return Err(InputError::WrongHiddenAnswer);
            }
        }
        Ok(())
    }

    fn wrong(&self, expected: &[u8], received: &[u8]) -> InputError {
        let is_hidden = self.terminal.as_ref().is_some_and(|open| open.hides());
        if is_hidden {
            return InputError::WrongHiddenAnswer;
        }
        InputError::Wrong(DialogueError::WrongLine {
            expected: self.redactor.excerpt(expected, LONGEST_QUOTE),
            received: self.redactor.excerpt(received, LONGEST_QUOTE),
        })
    }
}
