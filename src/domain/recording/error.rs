//! Why the calls of a run could not be made into a scenario.

use std::io;

use crate::domain::limits;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

#[derive(Debug, thiserror::Error)]
pub enum ComposeError {
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the recording has more than the limit of 100,000 steps")]
    TooManySteps,
    #[error("{command}: {}", limits::INPUT_TOO_LARGE)]
    InputTooLarge { command: Bytes },
    #[error("{}", limits::CAPTURE_TOO_LARGE)]
    CaptureTooLarge,
}
