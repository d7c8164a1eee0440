//! The ways in which a conversation goes wrong. Quoted input has its secrets masked.

use super::frames::FrameError;
use crate::domain::pattern::{JsonPath, MatchError};
use crate::domain::scenario::ScriptFileError;
use crate::domain::text::Bytes;

#[derive(Debug, thiserror::Error)]
pub enum DialogueError {
    #[error(transparent)]
    Script(#[from] ScriptFileError),
    #[error(transparent)]
    Match(#[from] MatchError),
    #[error("wrong input\n  expected: {expected}\n  received: {received}")]
    WrongLine { expected: Bytes, received: Bytes },
    #[error("wrong input at byte {at}\n  expected: {expected}\n  received: {received}")]
    WrongBytes {
        at: usize,
        expected: Bytes,
        received: Bytes,
    },
    #[error("the input is not valid JSON: {cause}\n  received: {received}")]
    NotJson {
        cause: serde_json::Error,
        received: Bytes,
    },
    #[error(
        "wrong message at ${path}\n  expected: {expected}\n  received: {received}\n  message:  {message}"
    )]
    WrongMessage {
        path: JsonPath,
        expected: Bytes,
        received: Bytes,
        message: Bytes,
    },
    #[error("bad frame: {cause}\n  received: {received}")]
    BadFrame { cause: FrameError, received: Bytes },
    #[error("a message came before the notification about its document\n  message:  {0}")]
    TooEarly(Bytes),
    #[error("no message is awaited")]
    NothingAwaited,
}
