//! What the barrier of one session knows, and how it refuses.

use std::collections::HashSet;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};
use serde::{Deserialize, Serialize};

use crate::adapters::seal::caller::Thread;
use crate::adapters::seal::listener::NoticeReply;
use crate::domain::isolation::{Attempt, BarrierLog, BarrierRules, Refusal, Restart};
use crate::domain::text::Bytes;

/// The barrier of one session.
#[derive(Default, Serialize, Deserialize)]
pub struct Barrier {
    pub rules: BarrierRules,
    #[serde(skip)]
    pub log: BarrierLog,
    /// A barrier around this one answers for the shared folders, since only its owner can clear them.
    #[serde(skip)]
    pub is_nested: bool,
    #[serde(skip)]
    pub command: Option<OwnedFd>,
    #[serde(skip)]
    pub own_entries: HashSet<PathBuf>,
    /// The inodes of the sockets that the test has used.
    #[serde(skip)]
    pub own_sockets: HashSet<u64>,
    #[serde(skip)]
    pub bound_paths: HashSet<PathBuf>,
}

impl Barrier {
    pub fn new(rules: BarrierRules) -> Self {
        Self {
            rules,
            ..Self::default()
        }
    }

    /// The first process to start a program is the test's command.
    pub fn note_start(&mut self, caller: Thread) {
        if self.command.is_none() {
            let pid = Pid::from_raw(caller.0);
            self.command = pid.and_then(|pid| pidfd_open(pid, PidfdFlags::empty()).ok());
        }
    }

    pub fn refusal(caller: Thread, attempt: Attempt) -> Refusal {
        Refusal {
            program: caller.name().unwrap_or("a program".into()),
            attempt,
            logged: 0,
        }
    }

    pub fn refuse(&mut self, caller: Thread, attempt: Attempt) -> NoticeReply {
        // What a run does while it is being ended for a new start says nothing of the script.
        if self.log.restart.is_none() {
            let line_log = self.rules.line_log.as_ref();
            let metadata = line_log.and_then(|log| log.path().metadata().ok());
            self.log.refuse(Refusal {
                logged: metadata.map_or(0, |it| it.len() as usize),
                ..Self::refusal(caller, attempt)
            });
        }
        NoticeReply::Fail(libc::EPERM)
    }

    pub fn restart(&mut self, reason: Restart) -> NoticeReply {
        self.log.restart.get_or_insert(reason);
        if let Some(command) = &self.command {
            let _ = pidfd_send_signal(command, Signal::KILL);
        }
        NoticeReply::Fail(libc::EBUSY)
    }

    /// The path as the user knows it.
    pub fn shown(&self, path: &Path) -> Bytes {
        let original = self.rules.layout.original_of(path);
        Bytes::from_os(original.as_deref().unwrap_or(path))
    }
}

pub fn error(code: i32) -> io::Error {
    io::Error::from_raw_os_error(code)
}
