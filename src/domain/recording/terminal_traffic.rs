//! What a recorder keeps of a terminal.

use std::io::Read;

use super::call::{CallTerminal, Channel, RecordedCall, Spool};
use crate::domain::scenario::{TerminalMode, with_plain_enter};
use crate::domain::system::AdapterError;
use crate::domain::text::Keyword;

/// The data of a frame on [`Channel::Typed`].
pub fn typed_frame(mode: TerminalMode, keys: &[u8]) -> Vec<u8> {
    [&[mode as u8], keys].concat()
}

/// One frame that passed the terminal.
pub struct Piece {
    /// Its place among all the frames of the call.
    pub index: usize,
    /// It is `None` for output.
    pub typed_in: Option<TerminalMode>,
    pub bytes: Vec<u8>,
}

/// Whether a replay of the call needs a terminal.
pub fn uses_terminal(call: &RecordedCall, spool: &dyn Spool) -> Result<bool, AdapterError> {
    if call.start.terminal.is_none() {
        return Ok(false);
    }
    let length = |channel| -> Result<usize, AdapterError> {
        Ok(spool.stream(&call.start.id, channel)?.read(&mut [0])?)
    };
    Ok(length(Channel::Typed)? + length(Channel::Screen)? > 0)
}

/// Whether a replay needs a terminal that the script does not make by itself.
pub fn needs_person(calls: &[RecordedCall], spool: &dyn Spool) -> Result<bool, AdapterError> {
    for call in calls {
        let Some(terminal) = call.start.terminal.filter(|terminal| terminal.is_recorders) else {
            continue;
        };
        if uses_terminal(call, spool)? {
            let pieces = pieces(call, terminal, spool)?;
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
    spool: &dyn Spool,
) -> Result<Vec<Piece>, AdapterError> {
    let mut pieces = Vec::<Piece>::new();
    for (index, frame) in spool.frames(&call.start.id)?.enumerate() {
        let frame = frame?;
        match (frame.channel, &frame.data[..]) {
            (Channel::Typed, [tag, keys @ ..]) => {
                let mut modes = TerminalMode::WORDS.iter().map(|(_, mode)| *mode);
                pieces.push(Piece {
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
            (channel, _) if channel == terminal.output_channel() => pieces.push(Piece {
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
