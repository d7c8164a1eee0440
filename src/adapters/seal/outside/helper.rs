//! The process that records a call outside the seal, in the place of an intercept.

use std::ffi::OsString;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::{io, process, thread};

use serde::{Deserialize, Serialize};

use super::context::Context;
use crate::adapters::os::family::set_calling_process;
use crate::adapters::seal::channel::set_redirected_from;
use crate::adapters::seal::proxy::{receive_message, send_message};
use crate::domain::system::Exit;

/// The only argument of a helper. Its stdin is the connection to its intercept.
pub const HELPER_FLAG: &str = "--cli-replay-helper";

#[derive(Serialize, Deserialize)]
pub struct HandedCall {
    pub process: u32,
    pub intercept: OsString,
    pub arguments: Vec<OsString>,
    /// The path that the script meant, if the seal turned it aside.
    pub meant: Option<OsString>,
}

pub struct Helper {
    connection: UnixStream,
    pub intercept: PathBuf,
    pub arguments: Vec<OsString>,
}

impl Helper {
    /// Until this has succeeded, the intercept can still run the tool itself.
    pub fn take_over() -> io::Result<Self> {
        let connection = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
        let call: HandedCall = receive_message(&connection)?;
        let connection = Context::adopt(connection)?;
        set_calling_process(call.process);
        set_redirected_from(call.meant);
        let mut lifeline = connection.try_clone()?;
        thread::Builder::new().spawn(move || {
            // The intercept sends nothing more, so this returns only once it has been killed.
            let _ = io::copy(&mut lifeline, &mut io::sink());
            // SAFETY: neither call takes pointers.
            unsafe { libc::kill(libc::getpid(), libc::SIGKILL) };
        })?;
        send_message(&connection, &process::id())?;
        Ok(Self {
            connection,
            intercept: call.intercept.into(),
            arguments: call.arguments,
        })
    }

    /// Tells the intercept how to end.
    pub fn finish(self, exit: Exit) -> io::Result<()> {
        send_message(&self.connection, &exit)
    }
}
