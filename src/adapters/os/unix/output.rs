//! Writing to the standard streams, and reading a tool's output.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Write};
use std::os::fd::AsFd;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};

use super::signals::{poll_for, take_signal};
use super::standard;
use crate::adapters::os::Standard;

/// Writes everything, even to a non-blocking stream. Returns a trapped signal that came while it was blocked.
pub fn write_standard(stream: Standard, mut bytes: &[u8]) -> io::Result<Option<i32>> {
    let mut file = standard(stream);
    while !bytes.is_empty() {
        match file.write(bytes) {
            Ok(length) => bytes = &bytes[length..],
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                poll_for(&mut [PollFd::new(&*file, PollFlags::OUT)], None)?
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        if let Some(signal) = (!bytes.is_empty()).then(take_signal).flatten() {
            return Ok(Some(signal));
        }
    }
    Ok(None)
}

pub fn unread(pipe: impl AsFd) -> usize {
    rustix::io::ioctl_fionread(pipe).unwrap_or(0) as usize
}

/// Whether a read would return at once.
pub fn readable(pipe: &PipeReader, timeout: Duration) -> io::Result<bool> {
    let mut polled = [PollFd::new(pipe, PollFlags::IN)];
    poll_for(&mut polled, Some(timeout)).map(|()| !polled[0].revents().is_empty())
}

/// Keeps a pipe flowing after we exit, so that a daemon that a tool left behind does not die of SIGPIPE.
pub fn relay(pipe: PipeReader, to: Standard) -> io::Result<()> {
    Command::new("/bin/cat")
        .stdin(pipe)
        .stdout(standard(to).try_clone()?)
        .stderr(Stdio::null())
        .spawn()
        .map(drop)
}

/// A pipe for a tool's output. Node drops what a full pipe has not taken when it exits, and a file or a
/// terminal is never full, so this one is as roomy as the system allows.
pub fn output_pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let pipe = io::pipe()?;
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(&pipe.1, 1 << 20);
    Ok(pipe)
}
