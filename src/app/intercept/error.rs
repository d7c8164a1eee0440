//! Why a call could not be answered as the scenario says.

use std::io;

use super::writer::WriteError;
use crate::domain::conversation::DialogueError;
use crate::domain::scenario::ScriptFileError;
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, GoDuration};

/// The cause of a failed call, with its secrets masked.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct CallFailure(pub String);

#[derive(Debug, thiserror::Error)]
pub enum ReplyError {
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error(transparent)]
    Script(#[from] ScriptFileError),
    #[error(transparent)]
    Files(#[from] WriteError),
    #[error("the template failed: {0}")]
    Template(AdapterError),
    #[error("cannot read {0}: {1}")]
    Fixture(Bytes, io::Error),
    #[error(
        "respond.run is nested deeper than the limit of 64; its calls are intercepted too, so it cannot reach the real tool"
    )]
    RunTooDeep,
    #[error("the call was already given other output, by a script that began alike")]
    SaidOtherwise,
    #[error("{cause}\n  awaited at {file}:{line}: {event}")]
    Input {
        cause: Box<InputError>,
        file: String,
        line: u32,
        event: Bytes,
        /// The caller is sent this once the failure is on record.
        refusal: Option<Bytes>,
    },
}

impl ReplyError {
    pub fn refusal(&self) -> Option<Bytes> {
        match self {
            Self::Input { refusal, .. } => refusal.clone(),
            _ => None,
        }
    }
}

/// What came instead of the input that a script awaited.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error(transparent)]
    Wrong(#[from] DialogueError),
    #[error("the input ended early")]
    Ended,
    #[error("the caller sent signal {0} instead of input")]
    SignalInstead(i32),
    #[error("the caller sent signal {0}")]
    SignalBefore(i32),
    #[error("timed out after {0} (respond.timeout)")]
    Silence(GoDuration),
    #[error("timed out after {0} (respond.timeout), with a line unfinished: {1}")]
    UnfinishedLine(GoDuration, Bytes),
    #[error("wrong answer, which is not shown since it may be a secret")]
    WrongHiddenAnswer,
    #[error(
        "the step needs a terminal, and the call has none; run it at one, or let the script make one"
    )]
    NoTerminal,
    #[error("unexpected input: {0}")]
    Extra(Bytes),
}
