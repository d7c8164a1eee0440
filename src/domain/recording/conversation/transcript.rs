//! The frames of a call, with prompts and terminal events in the place of what passed its terminal.

use std::collections::HashMap;
use std::io::Read;
use std::rc::Rc;

use bstr::ByteSlice;

use super::terminal::{TerminalEvent, TerminalFrame, pieces, uses_terminal};
use super::typed_answers::{TypedAnswer, answers};
use crate::domain::recording::observed::call::{
    Channel, Frame, Frames, RecordedCall, RecordingStore,
};
use crate::domain::scenario::{TerminalMode, edited};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

type Replacements = HashMap<usize, Vec<(Channel, Vec<u8>)>>;

pub struct Transcript<'a> {
    store: &'a dyn RecordingStore,
    /// What stands in the place of a frame, by that frame's index.
    replacements: Rc<Replacements>,
    /// It comes before all frames, since the first prompt may be on any stream.
    opening: Option<Vec<u8>>,
    pub secrets: Vec<Bytes>,
}

impl<'a> Transcript<'a> {
    /// Gives `None` for a call whose frames need no change.
    pub fn of(
        call: &RecordedCall,
        store: &'a dyn RecordingStore,
    ) -> Result<Option<Self>, AdapterError> {
        let Some(terminal) = call.start.terminal else {
            return Ok(None);
        };
        if !uses_terminal(call, store)? {
            return Ok(None);
        }
        let mut pieces = pieces(call, terminal, store)?;
        let answers = answers(&mut pieces);
        let mut replacements = output_frames(&pieces, &answers, terminal.output_channel());
        for (number, answer) in answers.iter().enumerate() {
            let mut terminal_events =
                vec![(Channel::TerminalEvent, encoded(&answer.terminal_event)?)];
            // The next mode is set at once, and so before the next prompt.
            let next_mode = answers
                .get(number + 1)
                .map_or(TerminalMode::Normal, |next| next.mode);
            if next_mode != answer.mode {
                terminal_events.push((
                    Channel::TerminalEvent,
                    encoded(&TerminalEvent::Mode(next_mode))?,
                ));
            }
            replacements.insert(pieces[answer.at].index, terminal_events);
        }
        let first_mode = answers.first().map(|first| first.mode);
        let opening = first_mode.filter(|mode| *mode != TerminalMode::Normal);
        Ok(Some(Self {
            store,
            replacements: replacements.into(),
            opening: opening
                .map(|mode| encoded(&TerminalEvent::Mode(mode)))
                .transpose()?,
            secrets: answers.into_iter().filter_map(secret_of).collect(),
        }))
    }
}

fn encoded(terminal_event: &TerminalEvent) -> Result<Vec<u8>, AdapterError> {
    serde_json::to_vec(terminal_event).map_err(AdapterError::new)
}

fn secret_of(answer: TypedAnswer) -> Option<Bytes> {
    match answer.terminal_event {
        TerminalEvent::SecretLine(line) => Some(line),
        TerminalEvent::SecretKeys(keys) => Some(Bytes(edited(&keys))),
        _ => None,
    }
}

/// The unfinished line before an answer goes to the terminal itself, where a prompt is seen whatever
/// is redirected. So does the line end that stands in for the echo of a hidden Enter.
fn output_frames(
    pieces: &[TerminalFrame],
    answers: &[TypedAnswer],
    channel: Channel,
) -> Replacements {
    let mut replacements = Replacements::new();
    let mut is_prompt = false;
    for (at, piece) in pieces.iter().enumerate().rev() {
        if piece.typed_in.is_some() {
            is_prompt = answers
                .binary_search_by_key(&at, |answer| answer.at)
                .is_ok();
            continue;
        }
        let before = at.checked_sub(1).map(|before| &pieces[before]);
        let follows_hidden_enter = before.is_some_and(|before| {
            before.typed_in.is_some_and(TerminalMode::hides) && before.bytes.ends_with(b"\n")
        });
        let has_echo = follows_hidden_enter && piece.bytes.starts_with(b"\n");
        let (echo, rest) = piece.bytes.split_at(has_echo.into());
        let mut lines_end = rest.len();
        if is_prompt {
            lines_end = rest.rfind_byte(b'\n').map_or(0, |last| last + 1);
            is_prompt = lines_end == 0;
        }
        let (lines, prompt) = rest.split_at(lines_end);
        let parts = [
            (Channel::Screen, echo),
            (channel, lines),
            (Channel::Screen, prompt),
        ];
        let frames = parts.into_iter().filter(|(_, text)| !text.is_empty());
        let frames = frames.map(|(channel, text)| (channel, text.to_vec()));
        replacements.insert(piece.index, frames.collect());
    }
    replacements
}

impl RecordingStore for Transcript<'_> {
    fn frames(&self, call: &str) -> Result<Frames, AdapterError> {
        let opening = self.opening.clone().map(|data| {
            Ok(Frame {
                channel: Channel::TerminalEvent,
                at: Default::default(),
                data,
            })
        });
        let replacements = self.replacements.clone();
        let frames = self.store.frames(call)?.enumerate();
        let replaced =
            frames.flat_map(
                move |(index, frame)| match (frame, replacements.get(&index)) {
                    (Ok(Frame { at, .. }), Some(parts)) => {
                        let parts = parts.iter().cloned();
                        Vec::from_iter(parts.map(|(channel, data)| Ok(Frame { channel, at, data })))
                    }
                    (frame, _) => vec![frame],
                },
            );
        Ok(Box::new(opening.into_iter().chain(replaced)))
    }

    fn blob(&self, name: &Bytes) -> Result<Box<dyn Read>, AdapterError> {
        self.store.blob(name)
    }
}
