//! Tells whether a fixture is a template, without holding a large one in memory.

use std::io::{self, Read};

use crate::domain::limits;
use crate::domain::pattern::has_braces;
use crate::domain::scenario::Fixtures;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

const PIECE: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum TemplateFileError {
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(
        "{0} is a template larger than the limit of 64 MiB; if it is none, set \"template: none\""
    )]
    TooLarge(Bytes),
}

/// The content of a fixture, if it is UTF-8 and holds an action.
pub fn read_if_template(
    fixtures: &dyn Fixtures,
    path: &Bytes,
) -> Result<Option<Bytes>, TemplateFileError> {
    let mut reader = fixtures.open(path)?;
    let mut window = Vec::new();
    let mut size = 0;
    let mut has_action = false;
    loop {
        let added = reader.by_ref().take(PIECE).read_to_end(&mut window)?;
        let valid = match str::from_utf8(&window) {
            Ok(_) => window.len(),
            // The rest of this letter may come with the next piece.
            Err(error) if error.error_len().is_none() && added > 0 => error.valid_up_to(),
            Err(_) => return Ok(None),
        };
        size += added;
        has_action |= has_braces(&window);
        if added == 0 {
            break;
        }
        // A last brace is kept, since the next piece may begin with its twin.
        let done = if window.ends_with(b"{") {
            valid - 1
        } else {
            valid
        };
        window.drain(..done);
    }
    if !has_action {
        return Ok(None);
    }
    if size > limits::SCENARIO_BYTES {
        return Err(TemplateFileError::TooLarge(path.clone()));
    }
    Ok(Some(fixtures.read(path)?))
}
