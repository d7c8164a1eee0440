//! Finds, reads and writes the terminal that this process was called at.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::MetadataExt;
use std::time::Duration;
use std::{mem, ptr, thread};

use rustix::fs::{Mode, OFlags};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr, ttyname};

use super::job_ids::{foreground_group, own_group, session_at, session_of};
use crate::adapters::os::types::Standard;
use crate::adapters::os::unix::files::standard;
use crate::domain::recording::CallTerminal;

const FULL_SCREEN_PAUSE: Duration = Duration::from_millis(2);

/// It is opened anew, so that it can be non-blocking without the caller's streams becoming so.
pub struct Device(pub File);

impl Device {
    /// The terminal of a standard stream, or else the controlling one.
    pub fn open() -> Option<Self> {
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let streams = [Standard::Input, Standard::Error, Standard::Output].map(standard);
        let names = streams
            .iter()
            .filter(|stream| stream.is_terminal())
            .filter_map(|stream| ttyname(&**stream, Vec::new()).ok());
        names
            .chain([c"/dev/tty".into()])
            .find_map(|name| rustix::fs::open(name, flags, Mode::empty()).ok())
            .map(|descriptor| Self(descriptor.into()))
    }

    /// Whether a standard stream is this terminal, by its own name or as `/dev/tty`.
    pub fn is_behind(&self, stream: Standard) -> bool {
        let stream = standard(stream);
        if !stream.is_terminal() {
            return false;
        }
        let both_control = self.controls_us() && session_at(&stream).is_some();
        both_control || number(&stream) == number(&self.0)
    }

    fn controls_us(&self) -> bool {
        session_at(&self.0).is_some()
    }

    /// It is the same for all calls at this terminal.
    pub fn identity(&self) -> String {
        match session_at(&self.0) {
            Some(session) => format!("of-{session}"),
            None => number(&self.0).unwrap_or_default().to_string(),
        }
    }

    /// Whether we are in the foreground. A terminal that does not control us has no background.
    pub fn is_ours(&self) -> bool {
        foreground_group(&self.0).is_none_or(|group| group == own_group())
    }

    pub fn settings(&self) -> io::Result<Termios> {
        Ok(tcgetattr(&self.0)?)
    }

    /// What was typed ahead is kept.
    pub fn apply(&self, settings: &Termios) -> io::Result<()> {
        Ok(tcsetattr(&self.0, OptionalActions::Now, settings)?)
    }

    /// `gives_up` is asked while the terminal takes nothing.
    pub fn show(&self, mut bytes: &[u8], gives_up: &dyn Fn() -> bool) -> io::Result<()> {
        while !bytes.is_empty() {
            match (&self.0).write(bytes) {
                Ok(length) => bytes = &bytes[length..],
                Err(error) if is_temporary(&error) && !gives_up() => {
                    thread::sleep(FULL_SCREEN_PAUSE)
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

fn number(device: &File) -> Option<u64> {
    device.metadata().ok().map(|metadata| metadata.rdev())
}

/// `recorder` is the process that makes the recording.
pub fn describe_terminal(recorder: u32) -> Option<CallTerminal> {
    let device = Device::open()?;
    let is_recorders_session = session_of(recorder) == session_of(std::process::id());
    Some(CallTerminal {
        is_stdout: device.is_behind(Standard::Output),
        is_stderr: device.is_behind(Standard::Error),
        is_recorders: recorder == std::process::id()
            || (device.controls_us() && is_recorders_session),
    })
}

pub fn is_temporary(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// Waits for less than a second. It uses `select`, since macOS cannot `poll` a terminal.
pub fn has_input(terminal: impl AsFd, timeout: Duration) -> bool {
    let descriptor = terminal.as_fd().as_raw_fd();
    if descriptor as usize >= libc::FD_SETSIZE {
        thread::sleep(timeout);
        return crate::adapters::os::unix::output::unread(terminal) > 0;
    }
    let mut timeout = libc::timeval {
        tv_sec: 0,
        tv_usec: timeout.subsec_micros() as _,
    };
    // SAFETY: all zeroes is an empty set, the descriptor fits it, and the pointers are to locals.
    unsafe {
        let mut set: libc::fd_set = mem::zeroed();
        libc::FD_SET(descriptor, &mut set);
        let none = ptr::null_mut();
        libc::select(descriptor + 1, &mut set, none, none, &mut timeout) > 0
    }
}
