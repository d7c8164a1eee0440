//! The seal: a seccomp filter makes each start of a program, and each look for one, wait for our answer.
//!
//! Most calls just go on. One that must reach an intercept has its path replaced, which takes a brief
//! ptrace. A process tree can have only one listener, so the outermost session serves those inside it.
//!
//! This guards against accidents. It is no sandbox: a program can still read a tool and run a copy.

mod abi;
mod caller;
mod channel;
mod filter;
mod handover;
mod interpreter;
mod listener;
mod looks;
mod mark;
mod paths;
mod probe;
mod redirect;
mod requests;
mod restart;
mod server;
mod session;
mod sessions;
mod starts;

use std::io;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::thread::{self, JoinHandle};

pub use channel::redirected_from;
pub use probe::probe;

use self::channel::{Request, ask};
use self::mark::Mark;
use self::session::{Findings, Session};
use crate::domain::seal::SealRules;
use crate::ports::SessionEnvironment;

/// The seal around one command.
pub enum Sealing {
    /// A thread of ours holds the listener, until this end of its socket is shut.
    Outermost(JoinHandle<Findings>, UnixStream),
    /// An enclosing session applies our rules to the processes that have this mark.
    Nested(Mark),
}

impl Sealing {
    /// Sets the command up to start under the seal.
    pub fn begin(
        command: &mut Command,
        inside: &SessionEnvironment,
        rules: &SealRules,
    ) -> io::Result<Self> {
        let session = Session::new(inside, rules);
        if channel::is_sealed() {
            let mark: Mark = ask(&Request::Enter(session))?;
            // SAFETY: the closure only makes system calls, and does not allocate.
            unsafe { command.pre_exec(move || mark.put_on(0)) };
            return Ok(Self::Nested(mark));
        }
        let (ours, theirs) = UnixStream::pair()?;
        let stopper = theirs.try_clone()?;
        let program = filter::program();
        // SAFETY: the closure only makes system calls, and does not allocate.
        unsafe { command.pre_exec(move || handover::send(&theirs, filter::install(&program)?)) };
        let server = thread::Builder::new().spawn(move || server::serve(&ours, session))?;
        Ok(Self::Outermost(server, stopper))
    }

    /// After this, a process that has outlived the command can start nothing.
    pub fn end(self) -> Findings {
        let findings = match self {
            Self::Outermost(server, stopper) => {
                let _ = stopper.shutdown(Shutdown::Both);
                server.join().ok()
            }
            Self::Nested(mark) => ask(&Request::Leave(mark)).ok(),
        };
        findings.unwrap_or_else(|| Findings {
            refused: Some("the seal stopped answering before the command ended".into()),
            ..Findings::default()
        })
    }
}

/// Turns the -1 of a system call into its error.
fn checked(result: impl Into<i64>) -> io::Result<i64> {
    match result.into() {
        -1 => Err(io::Error::last_os_error()),
        value => Ok(value),
    }
}

/// Repeats a system call that a signal interrupted.
fn retried<T: Into<i64>>(mut call: impl FnMut() -> T) -> io::Result<i64> {
    loop {
        match checked(call()) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}
