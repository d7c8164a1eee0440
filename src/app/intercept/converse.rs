//! Carries out a script: performs the reads, writes and waits that its dialogue asks for.

use std::cell::RefCell;
use std::mem;

use super::deliver::deliver;
use super::error::{InputError, ReplyError};
use super::listen::{InputListener, Reach};
use super::messages::{render_into, render_message};
use super::prompt::Prompter;
use super::render::Rendering;
use super::write_files::write_files;
use crate::domain::conversation::{Action, Addressed, Dialogue, FillTarget};
use crate::domain::pattern::Scope;
use crate::domain::replay::{Call, Entry, EntryId, Fact};
use crate::domain::scenario::{Event, NumberedEvent, Stream, Until};
use crate::domain::system::Exit;
use crate::domain::text::Bytes;
use crate::domain::validation::{ValidEvents, ValidScript};
use crate::ports::Delivery;

/// A shell reports a death by signal N as this plus N.
const SIGNAL_EXIT_BASE: i32 = 128;

pub fn converse(
    rendering: &Rendering,
    call: &Call,
    id: EntryId,
    script: &ValidScript,
    exit: i32,
) -> Result<Exit, ReplyError> {
    let context = rendering.context;
    let caller = context.ports.caller;
    let lookup = |name: &str| rendering.capture(name);
    let events = script.events.read(context.ports.fixtures)?;
    let heard = RefCell::new(call.input_so_far().to_vec());
    let listener = InputListener::new(caller, script, &context.redactor, &heard, Reach::Onward);
    let mut conversation = Conversation {
        rendering,
        call,
        id,
        prompter: Prompter::new(caller, &context.redactor, listener.timeout()),
        listener,
        said: &call.said,
        dialogue: Dialogue::new(script, events, &context.redactor),
        scope: Scope::new(&context.variables, &lookup),
        awaited_signal: None,
    };
    caller.trap_signals()?;
    while let Some(action) = conversation.dialogue.next_action()? {
        if let Some(signal) = conversation.perform(action)? {
            return conversation.interrupted(signal);
        }
    }
    // A tool that was recorded dying of a signal dies of it again, which a caller can tell from an exit.
    match conversation.awaited_signal {
        Some(signal) if exit > SIGNAL_EXIT_BASE => Ok(Exit::Signal(signal)),
        _ => Ok(Exit::Code(exit)),
    }
}

struct Conversation<'a> {
    rendering: &'a Rendering<'a>,
    call: &'a Call,
    id: EntryId,
    listener: InputListener<'a>,
    prompter: Prompter<'a>,
    /// The caller has had these first writes already.
    said: &'a [(Stream, Bytes)],
    dialogue: Dialogue<'a>,
    scope: Scope<'a>,
    awaited_signal: Option<i32>,
}

impl Conversation<'_> {
    /// Gives the signal that came, if the script was not waiting for one.
    fn perform(&mut self, action: Action) -> Result<Option<i32>, ReplyError> {
        match action {
            Action::Write(stream, template) => self.write(stream, self.render(stream, &template)?),
            Action::Send(message) => {
                let line = render_message(self.rendering, &self.dialogue, &message)?;
                self.write(Stream::Stdout, line)
            }
            Action::WriteFiles(files) => {
                write_files(self.rendering, self.call, &files).map(|()| None)
            }
            Action::Sleep(duration) => Ok(self.listener.caller.pause(duration)?),
            Action::Receive => {
                self.receive()?;
                Ok(None)
            }
            Action::AtTerminal(event) => {
                self.use_terminal(event)?;
                Ok(None)
            }
            Action::Wait(line, until) => {
                let awaited = NumberedEvent {
                    line,
                    event: Event::Wait(until),
                };
                let signal = self
                    .listener
                    .wait(until)
                    .map_err(|cause| self.failure(cause, &awaited))?;
                if until == Until::Eof {
                    return Ok(signal);
                }
                self.awaited_signal = signal;
                Ok(None)
            }
        }
    }

    fn render(&self, stream: Stream, template: &[u8]) -> Result<Bytes, ReplyError> {
        if stream == Stream::Stdout && self.listener.script.protocol.is_some() {
            render_into(self.rendering, &self.dialogue, FillTarget::Json, template)
        } else {
            self.rendering.text(template)
        }
    }

    fn write(&mut self, stream: Stream, text: Bytes) -> Result<Option<i32>, ReplyError> {
        let Addressed { text, breaks } = match stream {
            Stream::Stdout => self.dialogue.addressed(text),
            Stream::Stderr => Addressed::whole(text.0),
        };
        if let Some((said, later)) = self.said.split_first() {
            self.said = later;
            if *said != (stream, Bytes(text)) {
                return Err(ReplyError::SaidOtherwise);
            }
            return Ok(None);
        }
        match deliver(self.listener.caller, stream, &text, &breaks)? {
            Delivery::Signal(signal) => Ok(Some(signal)),
            Delivery::Done | Delivery::ReaderGone => Ok(None),
        }
    }

    fn use_terminal(&mut self, mut numbered: NumberedEvent) -> Result<(), ReplyError> {
        if let Event::Tty(template) = &numbered.event {
            numbered.event = Event::Tty(self.rendering.text(template)?);
        }
        if let Err(cause) = self.prompter.perform(&numbered.event, &mut self.scope) {
            return Err(self.failure(cause, &numbered));
        }
        if numbered.event.awaits_typing() {
            self.dialogue.note_typed();
            self.commit_input()?;
        }
        Ok(())
    }

    fn receive(&mut self) -> Result<(), ReplyError> {
        if let Err(cause) = self.listener.receive(&mut self.dialogue, &mut self.scope) {
            return Err(self.failure(cause, self.dialogue.awaited()));
        }
        self.commit_input()
    }

    fn commit_input(&mut self) -> Result<(), ReplyError> {
        let captures = mem::take(&mut self.scope.bound);
        self.rendering.bind(captures.clone());
        let fact = if self.dialogue.is_settled() {
            Fact::Settled { call: self.id }
        } else if !captures.is_empty() {
            Fact::Bound
        } else {
            return Ok(());
        };
        // This is committed before the reply, after which the caller may kill us at any moment.
        Ok(self.rendering.context.append(&Entry {
            captures,
            ..Entry::of(fact)
        })?)
    }

    fn interrupted(&mut self, signal: i32) -> Result<Exit, ReplyError> {
        match self.dialogue.next_awaited()? {
            Some(awaited) => Err(self.failure(InputError::SignalBefore(signal), &awaited)),
            None => Ok(Exit::Signal(signal)),
        }
    }

    fn failure(&self, cause: InputError, awaited: &NumberedEvent) -> ReplyError {
        let context = self.rendering.context;
        let file = match &self.listener.script.events {
            ValidEvents::Inline(_) => self.rendering.file.into(),
            ValidEvents::File(path) => path.to_string(),
        };
        let event = context
            .redactor
            .excerpt(awaited.event.to_string().as_bytes(), 400);
        ReplyError::Input {
            refusal: self
                .listener
                .refusal(&cause, &context.masked(&cause.to_string())),
            cause: Box::new(cause),
            file,
            line: awaited.line,
            event,
        }
    }
}
