//! All that a tool would have inherited from an intercept, sent to the helper that starts it instead.

use std::ffi::OsString;
use std::io::{self};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::{env, ptr};

use rustix::fs::{Mode, OFlags, open};
use rustix::io::fcntl_dupfd_cloexec;
use rustix::process::{fchdir, getpriority_process, setpriority_process, setsid, umask};
use serde::{Deserialize, Serialize};

use crate::adapters::os::errno::checked;
use crate::adapters::os::signals::is_ignored;
use crate::adapters::seal::handover;
use crate::adapters::seal::proxy::{inheritable_descriptors, receive_message, send_message};

const LAST_SIGNAL: i32 = 31;
/// Our start-up has set these, in the helper as in the intercept.
const OWN_SIGNALS: [i32; 2] = [libc::SIGPIPE, libc::SIGXFSZ];
const LAST_LIMIT: u32 = 15;

#[derive(Serialize, Deserialize)]
pub struct Context {
    variables: Vec<(OsString, OsString)>,
    /// The working folder and then these follow the message.
    descriptors: Vec<i32>,
    /// There is none if the intercept is in another session than the recorder.
    group: Option<i32>,
    ignored_signals: Vec<i32>,
    umask: u32,
    priority: i32,
    /// Each is a resource, with its soft limit and its hard one.
    limits: Vec<(u32, u64, u64)>,
}

fn limits() -> io::Result<Vec<(u32, u64, u64)>> {
    let mut limits = Vec::new();
    // The limit on locks holds the seal's mark.
    for resource in (0..=LAST_LIMIT).filter(|&it| it as i64 != libc::RLIMIT_LOCKS as i64) {
        let mut limit = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: the only pointer is to a local of the right type.
        checked(unsafe { libc::prlimit(0, resource as _, ptr::null(), &mut limit) })?;
        limits.push((resource, limit.rlim_cur, limit.rlim_max));
    }
    Ok(limits)
}

impl Context {
    pub fn send_own(connection: &UnixStream, group: Option<i32>) -> io::Result<()> {
        let mask = umask(Mode::empty());
        umask(mask);
        let context = Self {
            variables: env::vars_os().collect(),
            descriptors: inheritable_descriptors()?,
            group,
            ignored_signals: (1..=LAST_SIGNAL).filter(|&it| is_ignored(it)).collect(),
            umask: mask.as_raw_mode(),
            priority: getpriority_process(None)?,
            limits: limits()?,
        };
        send_message(connection, &context)?;
        let folder = open(".", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        handover::send(connection, folder.as_fd())?;
        for &number in &context.descriptors {
            // SAFETY: it was just seen to be open, and this process has one thread.
            handover::send(connection, unsafe { BorrowedFd::borrow_raw(number) })?;
        }
        Ok(())
    }

    /// Makes this process, which must have one thread, as the sender is. Gives the connection back.
    pub fn adopt(connection: UnixStream) -> io::Result<UnixStream> {
        let context: Self = receive_message(&connection)?;
        let connection = context.adopt_descriptors(connection)?;
        for (name, value) in &context.variables {
            if !name.is_empty() && !name.as_encoded_bytes().contains(&b'=') {
                // SAFETY: no other thread is running.
                unsafe { env::set_var(name, value) };
            }
        }
        for signal in (1..=LAST_SIGNAL).filter(|signal| !OWN_SIGNALS.contains(signal)) {
            let is_ignored = context.ignored_signals.contains(&signal);
            let action = if is_ignored {
                libc::SIG_IGN
            } else {
                libc::SIG_DFL
            };
            // SAFETY: the action is no handler.
            unsafe { libc::signal(signal, action) };
        }
        umask(Mode::from_raw_mode(context.umask));
        setpriority_process(None, context.priority)?;
        for &(resource, rlim_cur, rlim_max) in &context.limits {
            let limit = libc::rlimit { rlim_cur, rlim_max };
            // SAFETY: the only pointer is to a local of the right type.
            checked(unsafe { libc::prlimit(0, resource as _, &limit, ptr::null_mut()) })?;
        }
        match context.group {
            // A group from outside our namespace has the id 0, and we are in it already.
            Some(0) => {}
            // SAFETY: `setpgid` takes no pointers.
            Some(group) => drop(checked(unsafe { libc::setpgid(0, group) })?),
            None => drop(setsid()?),
        }
        Ok(connection)
    }

    fn adopt_descriptors(&self, connection: UnixStream) -> io::Result<UnixStream> {
        // Everything first moves above the numbers that are to be taken.
        let first_free = self
            .descriptors
            .iter()
            .max()
            .map_or(0, |last| last + 1)
            .max(3);
        let moved = |descriptor: OwnedFd| fcntl_dupfd_cloexec(descriptor, first_free);
        let connection = UnixStream::from(moved(connection.into())?);
        let next = || handover::receive(&connection).ok_or(io::ErrorKind::UnexpectedEof);
        fchdir(next()?)?;
        let mut received = Vec::new();
        for &number in &self.descriptors {
            received.push((number, moved(next()?)?));
        }
        for number in inheritable_descriptors()?.into_iter().filter(|&it| it > 2) {
            // SAFETY: it came from the recorder, and nothing in this process owns it.
            unsafe { libc::close(number) };
        }
        for (number, descriptor) in received {
            // SAFETY: nothing in this process owns the descriptor that is replaced.
            checked(unsafe { libc::dup2(descriptor.as_raw_fd(), number) })?;
        }
        Ok(connection)
    }
}
