//! Writes to the standard streams, and reads a tool's output.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::FileTypeExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};

use super::files::standard;
use super::signals::{poll_for, take_signal};
use crate::adapters::os::types::Standard;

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

/// Whether stdout is a pipe or a socket that still holds some of what we wrote. Only Linux tells.
pub fn has_unread_output() -> bool {
    let stdout = standard(Standard::Output);
    match stdout.metadata().map(|metadata| metadata.file_type()) {
        Ok(kind) if kind.is_fifo() => unread(&*stdout) > 0,
        Ok(kind) if kind.is_socket() => {
            let mut queued: libc::c_int = 0;
            // SAFETY: the request writes one integer, or nothing if it fails.
            unsafe { libc::ioctl(stdout.as_raw_fd(), libc::TIOCOUTQ, &raw mut queued) };
            queued > 0
        }
        _ => false,
    }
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
