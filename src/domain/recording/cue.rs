//! An event at the terminal, before its values are generalised and its secrets left out.

use serde::{Deserialize, Serialize};

use super::generalise::Generaliser;
use crate::domain::redaction::{Redactor, Secret, TYPED_UNSEEN};
use crate::domain::scenario::{Event, TerminalMode};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

#[derive(Clone, Serialize, Deserialize)]
pub enum Cue {
    Mode(TerminalMode),
    Line(Bytes),
    SecretLine(Bytes),
    Keys(Bytes),
    SecretKeys(Bytes),
}

/// The event for the data of a frame on the channel of cues.
pub fn cued_event(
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
            Cue::Mode(mode) => Event::Terminal(mode),
            Cue::Line(line) => Event::ExpectTty(generaliser.pattern(&line, &redactor.find(&line))),
            Cue::SecretLine(line) => Event::ExpectTty(generaliser.pattern(&line, &[whole(&line)])),
            Cue::Keys(keys) if keys.len() == 1 || redactor.find(&keys).is_empty() => {
                Event::ExpectKeys(keys)
            }
            Cue::Keys(keys) | Cue::SecretKeys(keys) => {
                generaliser.note_redacted(&[whole(&keys)]);
                Event::ExpectAnyKeys(keys.len())
            }
        },
    )
}
