//! What the listener knows of the process tree that it serves.

use std::collections::HashMap;
use std::path::PathBuf;

use super::caller::Thread;
use super::listener::Listener;
use super::sessions::{SealedSessions, SessionId};
use crate::adapters::os::mark::Mark;
use crate::domain::text::Bytes;

pub struct Server {
    pub listener: Listener,
    pub sessions: SealedSessions,
    /// The threads that are about to repeat a start, with another path.
    pub detours: HashMap<Thread, Detour>,
    /// For each redirected process, the path that its caller meant.
    pub meant: HashMap<Thread, PathBuf>,
    /// For each intercept that runs a real tool, its marks before and after.
    pub released: HashMap<Thread, (Mark, Mark)>,
    /// For each process that has started a program which we could not read, its name before that.
    pub unread_starts: HashMap<Thread, Bytes>,
}

/// A start that is being turned to a stand-in.
pub struct Detour {
    pub session: SessionId,
    pub process: Thread,
    pub meant: PathBuf,
    pub stand_in: PathBuf,
    /// The repeated call will look for its path here.
    pub path_at: u64,
}
