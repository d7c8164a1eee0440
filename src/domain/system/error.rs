//! The one error that crosses a port.

use std::fmt::Display;
use std::io;

/// A failure in the world outside, such as in a file, a database or a process.
///
/// The rules never act on the kind of such a failure, so it holds only the words for the user.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct AdapterError {
    message: String,
}

impl AdapterError {
    /// Makes an error whose message is the cause, as the user should read it.
    pub fn new(cause: impl Display) -> Self {
        // In this form, an error that has causes of its own prints them too.
        Self {
            message: format!("{cause:#}"),
        }
    }
}

impl From<io::Error> for AdapterError {
    fn from(error: io::Error) -> Self {
        Self::new(error)
    }
}
