//! Turns the frames of a call into the events of a script.

use std::io::Write;
use std::time::Duration;

use super::awaited::AwaitedInput;
use super::backlog::{Backlog, Extent};
use super::event_log::EventLog;
use super::file_events::FileEvents;
use super::framing::{Framing, MessageSurvey};
use super::messages::stdout_event;
use super::outline::{CallOutline, SHORTEST_PAUSE, is_output};
use super::terminal::event_of_frame;
use crate::domain::limits::{DEFAULT_MAX_DELAY, DEFAULT_TIMEOUT};
use crate::domain::recording::observed::call::{Channel, Frame, Frames, RecordingStore};
use crate::domain::recording::observed::effects::TimedEffect;
use crate::domain::recording::values::generalise::Generaliser;
use crate::domain::recording::values::spelling::Spelling;
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{Event, Events, Protocol, Script, Until};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, GoDuration};

const LARGEST_EVENT: usize = 1 << 20;

/// What the user asked of recorded messages.
#[derive(Default)]
pub struct MessageRules {
    pub ignore_json: Vec<String>,
    pub any_order: bool,
}

/// What a script is made from.
pub struct Exchange<'a> {
    pub store: &'a dyn RecordingStore,
    pub call: &'a str,
    pub outline: &'a CallOutline,
    /// All that the tool consumed.
    pub input: &'a [u8],
    pub redactor: &'a Redactor,
    pub timing: bool,
    pub rules: &'a MessageRules,
    pub timed_files: &'a [TimedEffect],
}

pub fn write_script(
    exchange: &Exchange,
    generaliser: &mut Generaliser,
    file: &mut dyn Write,
) -> Result<Written, AdapterError> {
    let Exchange {
        store,
        call,
        redactor,
        ..
    } = exchange;
    let stdout_secrets = redactor.find_in_stream(store.stream(call, Channel::Stdout)?)?;
    let stderr_secrets = redactor.find_in_stream(store.stream(call, Channel::Stderr)?)?;
    let input_secrets = redactor.find_in_stream(exchange.input)?;
    let screen_secrets = redactor.find_in_stream(store.stream(call, Channel::Screen)?)?;
    let framing = Framing::of(exchange.input);
    let survey = MessageSurvey::of(exchange.input, framing);
    let mut ignore_json = survey.varying.clone();
    ignore_json.retain(|path| !exchange.rules.ignore_json.contains(path));
    ignore_json.extend_from_slice(&exchange.rules.ignore_json);
    let writer = ScriptWriter {
        exchange,
        generaliser,
        framing,
        events: EventLog::new(file),
        awaited: AwaitedInput::new(
            exchange.input,
            framing,
            redactor,
            survey.without_tokens(input_secrets),
            &ignore_json,
        ),
        stdout: Backlog::new(
            survey.without_tokens(stdout_secrets),
            framing == Framing::Lsp,
        ),
        stderr: Backlog::new(stderr_secrets, false),
        screen: Backlog::new(screen_secrets, false),
        files: FileEvents::new(exchange.timed_files, redactor),
        previous_channel: Channel::Stdin,
        signalled: false,
        is_template: false,
        longest_wait: Duration::ZERO,
    };
    let written = writer.write(store.frames(call)?)?;
    Ok(Written {
        ignore_json,
        ..written
    })
}

struct ScriptWriter<'a, 'g> {
    exchange: &'a Exchange<'a>,
    generaliser: &'a mut Generaliser<'g>,
    framing: Framing,
    events: EventLog<'a>,
    awaited: AwaitedInput<'a>,
    stdout: Backlog,
    stderr: Backlog,
    screen: Backlog,
    files: FileEvents<'a>,
    previous_channel: Channel,
    signalled: bool,
    is_template: bool,
    longest_wait: Duration,
}

impl ScriptWriter<'_, '_> {
    fn write(mut self, frames: Frames) -> Result<Written, AdapterError> {
        let mut previous_at = Duration::ZERO;
        for frame in frames {
            let frame = frame?;
            if self.is_relevant(frame.channel) {
                let gap = frame.at.saturating_sub(previous_at);
                self.catch_up(frame.channel, gap)?;
                self.add(&frame, gap)?;
            }
            previous_at = frame.at;
        }
        self.finish(previous_at)?;
        Ok(Written {
            is_template: self.is_template || self.files.is_template,
            inline: self.events.inline,
            protocol: self.framing.protocol(),
            ignore_json: Vec::new(),
            any_order: self.exchange.rules.any_order,
            awaits_json: self.events.awaits_json,
            longest_wait: self.longest_wait,
        })
    }

    fn is_relevant(&self, channel: Channel) -> bool {
        match channel {
            Channel::Stdin => !self.awaited.is_all_offered(),
            Channel::StdinEnd => self.exchange.outline.took_all && !self.exchange.input.is_empty(),
            Channel::Signal => !self.signalled,
            Channel::Stdout | Channel::Stderr | Channel::Screen | Channel::TerminalEvent => true,
            Channel::Typed | Channel::Unread => false,
        }
    }

    /// Writes the events that must come before a frame on this channel.
    fn catch_up(&mut self, channel: Channel, gap: Duration) -> Result<(), AdapterError> {
        let pauses = is_output(channel) && self.is_pause(gap);
        if channel != self.previous_channel || pauses {
            // Half a message is of no use to the caller, so it can wait for its other half.
            if self.framing.protocol().is_some() && channel != Channel::Signal {
                self.flush_output(Extent::WholeLines)?;
            } else {
                self.flush_output(Extent::Everything)?;
            }
            self.flush_input(channel == Channel::StdinEnd)?;
        }
        if pauses {
            self.pause(gap)?;
        }
        self.previous_channel = channel;
        Ok(())
    }

    fn add(&mut self, frame: &Frame, gap: Duration) -> Result<(), AdapterError> {
        if is_output(frame.channel)
            && let Some(files) = self.files.before_output(frame.data.len(), self.generaliser)
        {
            self.events.push(files)?;
        }
        match frame.channel {
            Channel::Stdin => self.awaited.offer(frame.data.len()),
            Channel::StdinEnd => self.events.push(Event::Wait(Until::Eof))?,
            Channel::Signal => {
                self.events.push(Event::Wait(Until::Signal))?;
                self.signalled = true;
            }
            Channel::Stdout => self.stdout.push(&frame.data),
            Channel::Stderr => self.stderr.push(&frame.data),
            Channel::Screen => self.screen.push(&frame.data),
            Channel::TerminalEvent => {
                let event = event_of_frame(&frame.data, self.generaliser, self.exchange.redactor)?;
                self.events.push(event)?;
            }
            Channel::Typed | Channel::Unread => {}
        }
        if matches!(
            frame.channel,
            Channel::Stdin | Channel::StdinEnd | Channel::TerminalEvent
        ) {
            self.longest_wait = self.longest_wait.max(gap);
        }
        if is_output(frame.channel) && self.stdout.size() + self.stderr.size() > LARGEST_EVENT {
            if frame.data.contains(&b'\n') {
                self.flush_output(Extent::WholeLines)?;
            } else if self.framing.protocol().is_none() {
                self.flush_output(Extent::Everything)?;
            }
        }
        Ok(())
    }

    fn finish(&mut self, last_frame_at: Duration) -> Result<(), AdapterError> {
        self.flush_output(Extent::Everything)?;
        self.flush_input(false)?;
        if let Some(files) = self.files.at_end(self.generaliser) {
            self.events.push(files)?;
        }
        if let Some(lasted) = self.exchange.outline.lasted {
            let gap = lasted.saturating_sub(last_frame_at);
            if self.is_pause(gap) {
                self.pause(gap)?;
            }
        } else if !self.signalled {
            self.events.push(Event::Wait(Until::Signal))?;
        }
        Ok(())
    }

    fn is_pause(&self, gap: Duration) -> bool {
        self.exchange.timing && gap >= SHORTEST_PAUSE
    }

    fn pause(&mut self, gap: Duration) -> Result<(), AdapterError> {
        let millis = gap.min(DEFAULT_MAX_DELAY).as_millis() as u64;
        let pause = GoDuration(Duration::from_millis(millis));
        self.events.push(Event::Sleep(pause))
    }

    fn flush_input(&mut self, has_ended: bool) -> Result<(), AdapterError> {
        self.awaited
            .flush(has_ended, self.generaliser, &mut self.events)
    }

    fn flush_output(&mut self, extent: Extent) -> Result<(), AdapterError> {
        let same_length = self.framing == Framing::Bytes;
        if self.framing.protocol().is_some() {
            self.generaliser.spelling = Spelling::Json;
        }
        let pieces = self.stdout.take(extent, self.generaliser, same_length);
        self.generaliser.spelling = Spelling::Plain;
        for piece in pieces {
            self.is_template |= piece.template != piece.plain;
            self.events.push(stdout_event(piece, self.framing))?;
        }
        for piece in self.stderr.take(extent, self.generaliser, same_length) {
            self.is_template |= piece.template != piece.plain;
            self.events.push(Event::Stderr(piece.template))?;
        }
        for piece in self
            .screen
            .take(Extent::Everything, self.generaliser, false)
        {
            self.is_template |= piece.template != piece.plain;
            self.events.push(Event::Tty(piece.template))?;
        }
        Ok(())
    }
}

/// What is known of a script once its events are written.
#[derive(Default)]
pub struct Written {
    pub is_template: bool,
    pub inline: Option<Vec<Event>>,
    pub protocol: Option<Protocol>,
    pub ignore_json: Vec<String>,
    pub any_order: bool,
    pub awaits_json: bool,
    pub longest_wait: Duration,
}

impl Written {
    /// `path` names the fixture that the events were written to.
    pub fn into_script(self, path: Bytes) -> Script {
        let timeout = Duration::from_secs(2 * self.longest_wait.as_secs());
        Script {
            events: self.inline.map_or(Events::File(path), Events::Inline),
            protocol: self.protocol,
            ignore_json: if self.awaits_json {
                self.ignore_json
            } else {
                Vec::new()
            },
            any_order: self.any_order && self.protocol.is_some(),
            strict_json: self.awaits_json,
            timeout: (timeout > DEFAULT_TIMEOUT).then_some(GoDuration(timeout)),
        }
    }
}
