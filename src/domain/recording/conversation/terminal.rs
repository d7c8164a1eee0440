//! What a recorder keeps of a terminal, what a person would read in that, and the events that it
//! holds.

use std::io::Read;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use crate::domain::recording::observed::call::{
    CallTerminal, Channel, RecordedCall, RecordingStore,
};
use crate::domain::recording::values::generalise::Generaliser;
use crate::domain::redaction::{Redactor, Secret, TYPED_UNSEEN};
use crate::domain::scenario::{Event, TerminalMode, edited, with_plain_enter};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, Keyword};

/// The data of a frame on [`Channel::Typed`].
pub fn typed_frame(mode: TerminalMode, keys: &[u8]) -> Vec<u8> {
    [&[mode as u8], keys].concat()
}

/// One frame that passed the terminal.
pub struct TerminalFrame {
    /// Its place among all the frames of the call.
    pub index: usize,
    /// It is `None` for output.
    pub typed_in: Option<TerminalMode>,
    pub bytes: Vec<u8>,
}

/// Whether a replay of the call needs a terminal.
pub fn uses_terminal(
    call: &RecordedCall,
    store: &dyn RecordingStore,
) -> Result<bool, AdapterError> {
    if call.start.terminal.is_none() {
        return Ok(false);
    }
    let length = |channel| -> Result<usize, AdapterError> {
        Ok(store.stream(&call.start.id, channel)?.read(&mut [0])?)
    };
    Ok(length(Channel::Typed)? + length(Channel::Screen)? > 0)
}

/// Whether a replay needs a terminal that the script does not make by itself.
pub fn needs_person(
    calls: &[RecordedCall],
    store: &dyn RecordingStore,
) -> Result<bool, AdapterError> {
    for call in calls {
        let Some(terminal) = call.start.terminal.filter(|terminal| terminal.is_recorders) else {
            continue;
        };
        if uses_terminal(call, store)? {
            let pieces = pieces(call, terminal, store)?;
            let has_answer = pieces.iter().any(|piece| piece.typed_in.is_some());
            if has_answer || (terminal.output_channel() == Channel::Screen && !pieces.is_empty()) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// What the tool showed and what it read, in order.
pub fn pieces(
    call: &RecordedCall,
    terminal: CallTerminal,
    store: &dyn RecordingStore,
) -> Result<Vec<TerminalFrame>, AdapterError> {
    let mut pieces = Vec::<TerminalFrame>::new();
    for (index, frame) in store.frames(&call.start.id)?.enumerate() {
        let frame = frame?;
        match (frame.channel, &frame.data[..]) {
            (Channel::Typed, [tag, keys @ ..]) => {
                let mut modes = TerminalMode::WORDS.iter().map(|(_, mode)| *mode);
                pieces.push(TerminalFrame {
                    index,
                    typed_in: modes
                        .find(|mode| *mode as u8 == *tag)
                        .or(Some(TerminalMode::Hidden)),
                    bytes: with_plain_enter(keys),
                });
            }
            (Channel::Unread, keys) => {
                if let Some(last) = pieces.iter_mut().rfind(|piece| piece.typed_in.is_some()) {
                    last.bytes
                        .truncate(last.bytes.len().saturating_sub(keys.len()));
                }
            }
            (channel, _) if channel == terminal.output_channel() => pieces.push(TerminalFrame {
                index,
                typed_in: None,
                bytes: frame.data,
            }),
            _ => {}
        }
    }
    pieces.retain(|piece| !piece.bytes.is_empty());
    Ok(pieces)
}

#[derive(Clone, Serialize, Deserialize)]
pub enum TerminalEvent {
    Mode(TerminalMode),
    Line(Bytes),
    SecretLine(Bytes),
    Keys(Bytes),
    SecretKeys(Bytes),
}

/// The event for the data of a frame on the channel of terminal events.
pub fn event_of_frame(
    data: &[u8],
    generaliser: &mut Generaliser,
    redactor: &Redactor,
) -> Result<Event, AdapterError> {
    let whole = |text: &[u8]| Secret {
        text: text.into(),
        ..Secret::new(0..text.len(), TYPED_UNSEEN)
    };
    Ok(
        match serde_json::from_slice(data).map_err(AdapterError::new)? {
            TerminalEvent::Mode(mode) => Event::Terminal(mode),
            TerminalEvent::Line(line) => {
                Event::ExpectTty(generaliser.pattern(&line, &redactor.find(&line)))
            }
            TerminalEvent::SecretLine(line) => {
                Event::ExpectTty(generaliser.pattern(&line, &[whole(&line)]))
            }
            TerminalEvent::Keys(keys) if keys.len() == 1 || redactor.find(&keys).is_empty() => {
                Event::ExpectKeys(keys)
            }
            TerminalEvent::Keys(keys) | TerminalEvent::SecretKeys(keys) => {
                generaliser.note_redacted(&[whole(&keys)]);
                Event::ExpectAnyKeys(keys.len())
            }
        },
    )
}

static ESCAPE_SEQUENCE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?-u)\x1b(?:\[[ -?]*[@-~]|O?[ -~])").ok());

/// The text without escape sequences, erased characters and controls other than line ends.
pub fn legible(bytes: &[u8]) -> Vec<u8> {
    let mut text = match &*ESCAPE_SEQUENCE {
        Some(sequence) => edited(&sequence.replace_all(bytes, &b""[..])),
        None => edited(bytes),
    };
    text.retain(|byte| *byte == b'\n' || !byte.is_ascii_control());
    text
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric();
    text.split(move |byte| !is_letter(byte))
        .filter(|word| !word.is_empty())
}

/// How many characters leave a mark.
pub fn marks(keys: &[u8]) -> usize {
    legible(keys)
        .chars()
        .filter(|mark| !mark.is_whitespace())
        .count()
}
