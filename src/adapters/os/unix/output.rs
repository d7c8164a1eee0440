//! Writes to the standard streams, and reads a tool's output.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Write};
use std::os::fd::AsFd;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};

use super::signals::{poll_for, take_signal};
use super::standard;
use crate::adapters::os::Standard;

/// Writes everything, even to a non-blocking stream. If a trapped signal comes while the write is
/// blocked, it stops and returns that signal.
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
        if !bytes.is_empty()
            && let Some(signal) = take_signal()
        {
            return Ok(Some(signal));
        }
    }
    Ok(None)
}

pub fn unread(pipe: impl AsFd) -> usize {
    rustix::io::ioctl_fionread(pipe).unwrap_or(0) as usize
}

/// Tells whether a read would return at once.
pub fn readable(pipe: &PipeReader, timeout: Duration) -> io::Result<bool> {
    let mut polled = [PollFd::new(pipe, PollFlags::IN)];
    poll_for(&mut polled, Some(timeout))?;
    Ok(!polled[0].revents().is_empty())
}

/// Keeps a pipe flowing after we exit, so that a tool's daemon does not die of SIGPIPE.
pub fn relay(pipe: PipeReader, to: Standard) -> io::Result<()> {
    Command::new("/bin/cat")
        .stdin(pipe)
        .stdout(standard(to).try_clone()?)
        .stderr(Stdio::null())
        .spawn()?;
    Ok(())
}

/// Makes a pipe for a tool's output. Node drops what a full pipe has not taken when it exits, and a
/// file or a terminal is never full, so this pipe is as roomy as the system allows.
pub fn output_pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(&writer, 1 << 20);
    Ok((reader, writer))
}
