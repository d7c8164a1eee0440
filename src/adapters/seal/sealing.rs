//! Puts one command under the seal, and takes the findings.

use std::io;
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::thread::{self, JoinHandle};

use super::barrier::backstop::Backstop;
use super::channel::{self, ChannelRequest, ask};
use super::outside::Launcher;
use super::session::{SealReport, SealedSession};
use super::watchdog::Watchdog;
use crate::adapters::os::mark::Mark;
use crate::adapters::os::workers::is_worker;
use crate::domain::isolation::BarrierRules;
use crate::domain::seal::{BehindIntercepts, SealRules};
use crate::ports::SessionEnvironment;

use super::{filter, handover, server};

/// The seal, and perhaps the barrier, around one command.
pub struct Sealing {
    listener: Listening,
    launcher: Option<Launcher>,
    watchdog: Option<Watchdog>,
}

enum Listening {
    /// A thread of ours holds the listener, until this end of its socket is shut.
    Own(JoinHandle<SealReport>, UnixStream),
    /// An enclosing session applies our rules to the processes that have this mark.
    Enclosing(Mark),
}

impl Sealing {
    /// Sets the command up to start under these rules.
    pub fn begin(
        command: &mut Command,
        inside: &SessionEnvironment,
        seal: SealRules,
        barrier: Option<BarrierRules>,
    ) -> io::Result<Self> {
        let has_real_tools = seal.tools != BehindIntercepts::Replayed;
        let mut sealing = Self::unwatched(command, inside, seal, barrier)?;
        match sealing.listener {
            Listening::Enclosing(mark) => sealing.watchdog = watchdog(move |other| other == mark)?,
            Listening::Own(..) => {
                sealing.watchdog = watchdog(Mark::is_sealed_by_us)?;
                let launcher = has_real_tools.then(|| Launcher::start(&inside.intercepts));
                sealing.launcher = launcher.transpose()?;
            }
        }
        Ok(sealing)
    }

    /// Like `begin`, but real tools stay under the seal, and nothing ends the command if we are killed.
    pub(super) fn unwatched(
        command: &mut Command,
        inside: &SessionEnvironment,
        seal: SealRules,
        barrier: Option<BarrierRules>,
    ) -> io::Result<Self> {
        let backstop = barrier.as_ref().map(Backstop::new);
        let session = SealedSession::new(inside, seal, barrier);
        let is_nested = channel::is_sealed();
        let program = filter::program(!is_nested, backstop.is_some());
        if let Some(backstop) = backstop {
            // SAFETY: the closure only makes system calls, and does not allocate.
            unsafe { command.pre_exec(move || backstop.enter()) };
        }
        if is_nested {
            let mark: Mark = ask(&ChannelRequest::Enter(Box::new(session)))?;
            let enter = move || mark.put_on(0).and_then(|()| filter::add(&program));
            // SAFETY: the closure only makes system calls, and does not allocate.
            unsafe { command.pre_exec(enter) };
            return Ok(Self {
                listener: Listening::Enclosing(mark),
                launcher: None,
                watchdog: None,
            });
        }

        let mark = Mark::own(0);
        let (ours, theirs) = UnixStream::pair()?;
        let stopper = theirs.try_clone()?;
        let enter = move || {
            mark.put_on(0)?;
            handover::send(&theirs, filter::install(&program)?.as_fd())
        };
        // SAFETY: the closure only makes system calls, and does not allocate.
        unsafe { command.pre_exec(enter) };
        let server = thread::Builder::new().spawn(move || server::serve(&ours, session))?;
        Ok(Self {
            listener: Listening::Own(server, stopper),
            launcher: None,
            watchdog: None,
        })
    }

    /// After this, a process that has outlived the command can start and change nothing.
    pub fn end(self) -> SealReport {
        let findings = match self.listener {
            Listening::Own(server, stopper) => {
                let _ = stopper.shutdown(Shutdown::Both);
                server.join().ok()
            }
            Listening::Enclosing(mark) => ask(&ChannelRequest::Leave(mark)).ok(),
        };
        findings.unwrap_or_else(|| {
            let mut findings = SealReport::default();
            let reason = "the seal stopped answering before the command ended";
            findings.seal.refused = Some(reason.into());
            findings
        })
    }
}

/// A worker needs none, since it and its pool each end the scripts if the other is killed.
fn watchdog(is_doomed: impl Fn(Mark) -> bool) -> io::Result<Option<Watchdog>> {
    (!is_worker())
        .then(|| Watchdog::start(is_doomed))
        .transpose()
}
