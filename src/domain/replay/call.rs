//! An intercepted call, and as much of its input as matching has asked for.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::domain::scenario::Stream;
use crate::domain::text::{Bytes, command_of};

#[derive(Default)]
pub struct Call {
    pub argv: Vec<Bytes>,
    pub cwd: Bytes,
    /// `None` until a step asks for it.
    pub stdin: Option<Bytes>,
    /// It stands for an input that is too large to keep.
    pub stdin_digest: Option<String>,
    /// What was found at each path that a step has asked about.
    pub files: HashMap<(PathBuf, Question), FileFacts>,
    /// Matching has emptied a pipe that cannot be put back, so a real tool would miss its content.
    pub has_drained_pipe: bool,
    /// This input was read, and this output written, to tell scripts apart.
    pub heard: Vec<u8>,
    pub said: Vec<(Stream, Bytes)>,
    /// The scripts of these steps await other input. One takes the call only if no other step does.
    pub ruled_out: Vec<u32>,
    /// The script of this step has accepted the input so far.
    pub favoured: Option<u32>,
}

impl Call {
    pub fn input_so_far(&self) -> &[u8] {
        self.stdin.as_deref().unwrap_or(&self.heard)
    }

    pub fn command(&self) -> &[u8] {
        command_of(&self.argv)
    }
}

/// What must be read before a step can be judged. No lock is held while it is.
pub enum Need {
    Stdin,
    /// All of stdin, or only its digest if it is above the limit.
    StdinDigest,
    File(PathBuf, Question),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Question {
    Existence,
    /// Whether it is there, and whether it is empty.
    Presence,
    Content,
    Digest,
    Names,
    Target,
    Mode,
    TreeDigest,
    Changes,
}

#[derive(Clone)]
pub enum FileFacts {
    Missing,
    /// The text says why the question has no answer.
    Unreadable(String),
    Present {
        is_empty: bool,
    },
    Content(Bytes),
    Digest(String),
    /// The entries of a folder at any depth, as relative paths.
    Names(Vec<Bytes>),
    /// It is `None` for anything but a link.
    Target(Option<Bytes>),
    /// It is `None` where files have no modes.
    Mode(Option<u32>),
    /// This holds an entry that has changed since the session began, if any has.
    Changes(Option<PathBuf>),
}
