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
    Command::new("/bin/cat").stdin(pipe).stdout(standard(to).try_clone()?).stderr(Stdio::null()).spawn().map(drop)
}

/// Two pipes that tell in which order they were written to.
///
/// Each holds a single packet, so a second write to one blocks until the first is read, and epoll lists
/// pipes in the order in which they became ready. Together that is the exact order of the writes.
pub struct OrderedPipes(#[cfg(target_os = "linux")] std::os::fd::OwnedFd);

type Pipes = [(PipeReader, PipeWriter); 2];

#[cfg(target_os = "linux")]
impl OrderedPipes {
    pub fn new() -> io::Result<Option<(Self, Pipes)>> {
        use rustix::event::epoll;
        use rustix::pipe::{PipeFlags, fcntl_setpipe_size, pipe_with};

        let queue = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        let pipe = |index| {
            let (reader, writer) = pipe_with(PipeFlags::DIRECT | PipeFlags::CLOEXEC)?;
            fcntl_setpipe_size(&writer, 4096)?;
            epoll::add(
                &queue,
                &reader,
                epoll::EventData::new_u64(index),
                epoll::EventFlags::IN | epoll::EventFlags::ET,
            )?;
            io::Result::Ok((reader.into(), writer.into()))
        };
        let pipes = [pipe(0)?, pipe(1)?];
        Ok(Some((Self(queue), pipes)))
    }

    /// The index of the pipe that was written to or closed next, and whether it is closed.
    pub fn next(&self, timeout: Duration) -> io::Result<Option<(usize, bool)>> {
        let mut events = [std::mem::MaybeUninit::uninit()];
        match rustix::event::epoll::wait(&self.0, &mut events, timeout.try_into().ok().as_ref()) {
            Ok((events, _)) => Ok(events.first().map(|event| {
                ({ event.data }.u64() as usize, { event.flags }.contains(rustix::event::epoll::EventFlags::HUP))
            })),
            Err(rustix::io::Errno::INTR) => self.next(timeout),
            Err(error) => Err(error.into()),
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl OrderedPipes {
    pub fn new() -> io::Result<Option<(Self, Pipes)>> {
        Ok(None)
    }

    pub fn next(&self, _: Duration) -> io::Result<Option<(usize, bool)>> {
        Err(ErrorKind::Unsupported.into())
    }
}
