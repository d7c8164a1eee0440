//! Reads the events of a script from a file of JSON Lines, as they are needed.

use std::io::{self, BufRead, Read};

use super::event::NumberedEvent;
use super::fixtures::Fixtures;
use crate::domain::limits;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

/// Escaping can double the size of a message.
const LONGEST_LINE: usize = 2 * limits::INPUT_BYTES;

#[derive(Debug, thiserror::Error)]
pub enum ScriptFileError {
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: Bytes, cause: io::Error },
    #[error("{path}:{line}: {}", limits::INPUT_TOO_LARGE)]
    TooLarge { path: Bytes, line: u32 },
    #[error(r#"{path}:{line}: not an event such as {{"stdout": "text"}}: {reason}"#)]
    NotAnEvent {
        path: Bytes,
        line: u32,
        reason: String,
    },
}

pub struct ScriptFile {
    path: Bytes,
    reader: Box<dyn BufRead>,
    line: u32,
}

impl ScriptFile {
    pub fn open(path: &Bytes, fixtures: &dyn Fixtures) -> Result<Self, ScriptFileError> {
        Ok(Self {
            path: path.clone(),
            reader: fixtures.open(path)?,
            line: 0,
        })
    }

    fn next_event(&mut self) -> Result<Option<NumberedEvent>, ScriptFileError> {
        while let Some(text) = self.next_line()? {
            let text = text
                .strip_prefix("\u{FEFF}".as_bytes())
                .unwrap_or(&text)
                .trim_ascii();
            if text.is_empty() {
                continue;
            }
            return match serde_json::from_slice(text) {
                Ok(event) => Ok(Some(NumberedEvent {
                    line: self.line,
                    event,
                })),
                Err(error) => Err(ScriptFileError::NotAnEvent {
                    path: self.path.clone(),
                    line: self.line,
                    reason: error.to_string().replace(" at line 1 column", " at column"),
                }),
            };
        }
        Ok(None)
    }

    fn next_line(&mut self) -> Result<Option<Vec<u8>>, ScriptFileError> {
        self.line += 1;
        let mut text = Vec::new();
        let mut bounded = self.reader.by_ref().take(LONGEST_LINE as u64);
        match bounded.read_until(b'\n', &mut text) {
            Ok(0) => Ok(None),
            Ok(LONGEST_LINE) => Err(ScriptFileError::TooLarge {
                path: self.path.clone(),
                line: self.line,
            }),
            Ok(_) => Ok(Some(text)),
            Err(cause) => Err(ScriptFileError::Unreadable {
                path: self.path.clone(),
                cause,
            }),
        }
    }
}

impl Iterator for ScriptFile {
    type Item = Result<NumberedEvent, ScriptFileError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_event().transpose()
    }
}
