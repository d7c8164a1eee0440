//! Carries out a script: performs the reads, writes and waits that its dialogue asks for.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};

use super::respond::Responder;
use crate::domain::conversation::{Action, Dialogue};
use crate::domain::pattern::{Captures, Scope};
use crate::domain::redaction::Redactor;
use crate::domain::replay::{Entry, Fact};
use crate::domain::scenario::{Event, NumberedEvent, Stream, Until};
use crate::domain::system::Exit;
use crate::domain::text::GoDuration;
use crate::domain::validation::{ValidEvents, ValidScript};
use crate::ports::{Caller, Delivery, Input, Want};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// `seen` backs the scope's stored captures, and gets those that the script binds.
pub fn converse(
    responder: &Responder,
    scope: &mut Scope,
    seen: &RefCell<Captures>,
    script: &ValidScript,
) -> Result<Exit> {
    let intercept = responder.intercept;
    let (caller, info) = (intercept.caller, intercept.session.info());
    let file = match &script.events {
        ValidEvents::Inline(_) => info.file.clone(),
        ValidEvents::File(path) => path.to_string(),
    };
    let redactor = responder.redactor;
    let listener = Listener {
        caller,
        timeout: script.timeout.map_or(DEFAULT_TIMEOUT, |timeout| timeout.0),
        redactor,
    };
    let mut dialogue = Dialogue::new(script, script.events.read(intercept.fixtures)?, redactor);
    let exit = i32::from(responder.matched.response.exit);
    let mut awaited_signal = None;
    caller.trap_signals()?;

    while let Some(action) = dialogue.next_action()? {
        let signal = match action {
            Action::Write(stream, text) => {
                let text = responder.render(scope, responder.language(), &text)?;
                let text = if stream == Stream::Stdout {
                    dialogue.addressed(text)
                } else {
                    text
                };
                if let Delivery::Signal(signal) = caller.write(stream, &text)? {
                    Some(signal)
                } else {
                    None
                }
            }
            Action::Sleep(duration) => caller.pause(duration)?,
            Action::Receive => {
                listener.receive(&mut dialogue, scope).map_err(|error| {
                    let NumberedEvent { line, event } = dialogue.awaited();
                    anyhow!(
                        "{error:#}\n  awaited at {file}:{}: {}",
                        line,
                        listener.shown(event)
                    )
                })?;
                let captures = std::mem::take(&mut scope.bound);
                seen.borrow_mut().extend(captures.clone());
                // Committed before the reply, after which the caller may kill us at any moment.
                let settled = dialogue
                    .is_settled()
                    .then_some(Fact::Settled { call: responder.id });
                if let Some(fact) = settled.or((!captures.is_empty()).then_some(Fact::Bound)) {
                    intercept.append(Entry {
                        captures,
                        ..Entry::of(fact)
                    })?;
                }
                None
            }
            Action::Wait(line, until) => {
                let signal = listener
                    .wait(until, script)
                    .map_err(|error| wait_failure(&error, &file, line, until))?;
                if until == Until::Signal {
                    awaited_signal = signal;
                    continue;
                }
                signal
            }
        };
        if let Some(signal) = signal {
            if let Some(NumberedEvent { line, event }) = dialogue.next_awaited()? {
                bail!(
                    "the caller sent signal {signal}\n  awaited at {file}:{}: {}",
                    line,
                    listener.shown(&event)
                );
            }
            return Ok(Exit::Signal(signal));
        }
    }
    // A tool that was recorded dying of a signal dies of it again, which a caller can tell from an exit.
    Ok(awaited_signal
        .filter(|_| exit > 128)
        .map_or(Exit::Code(exit), Exit::Signal))
}

fn wait_failure(error: &anyhow::Error, file: &str, line: u32, until: Until) -> anyhow::Error {
    anyhow!(
        "{error:#}\n  awaited at {file}:{}: {}",
        line,
        Event::Wait(until)
    )
}

struct Listener<'a> {
    caller: &'a dyn Caller,
    timeout: Duration,
    redactor: &'a Redactor,
}

impl Listener<'_> {
    fn shown(&self, event: &Event) -> String {
        self.redactor
            .excerpt(event.to_string().as_bytes(), 400)
            .to_string()
    }

    /// Reads until the dialogue has accepted one event.
    fn receive(&self, dialogue: &mut Dialogue, scope: &mut Scope) -> Result<()> {
        let began = Instant::now();
        loop {
            let want = dialogue.bytes_wanted().map_or(Want::Line, Want::UpTo);
            let input = match want {
                Want::UpTo(0) => Input::Data(Vec::new()),
                _ => self
                    .caller
                    .read(want, self.timeout.saturating_sub(began.elapsed()))?,
            };
            match input {
                Input::Data(data) if dialogue.receive(scope, &data)? => return Ok(()),
                Input::Data(_) => {}
                Input::End => bail!("the input ended early"),
                Input::Signal(signal) => bail!("the caller sent signal {signal} instead of input"),
                Input::Silence(partial) => return Err(self.timed_out(&partial)),
            }
        }
    }

    fn timed_out(&self, partial: &[u8]) -> anyhow::Error {
        let waited = format!(
            "timed out after {} (respond.timeout)",
            GoDuration(self.timeout)
        );
        match partial {
            [] => anyhow!(waited),
            _ => anyhow!(
                "{waited}, with a line unfinished: {}",
                self.redactor.excerpt(partial, 200)
            ),
        }
    }

    /// Returns the signal that ended the wait, if one did.
    fn wait(&self, until: Until, script: &ValidScript) -> Result<Option<i32>> {
        // A script that describes its input describes all of it.
        let strict = script.expects > 0 || script.jsonrpc;
        loop {
            let input = match until {
                Until::Eof => self.caller.read(Want::UpTo(64 << 10), self.timeout)?,
                Until::Signal => self.caller.await_signal(script.jsonrpc)?,
            };
            match input {
                Input::Data(extra) if strict && !extra.trim_ascii().is_empty() => {
                    bail!(
                        "unexpected input: {}",
                        self.redactor.excerpt(extra.trim_ascii_end(), 400)
                    )
                }
                Input::Data(_) => {}
                Input::End => return Ok(None),
                Input::Signal(signal) => return Ok(Some(signal)),
                Input::Silence(partial) => return Err(self.timed_out(&partial)),
            }
        }
    }
}
