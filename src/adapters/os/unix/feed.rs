//! Feeds a tool's stdin through a pipe that tells how much the tool has read.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};

use super::output::unread;
use super::signals::poll_for;

pub struct Feed {
    writer: PipeWriter,
    /// We keep a reading end, since only Linux reports the unread bytes on the writing end.
    /// It also spares us EPIPE.
    reader: PipeReader,
}

impl Feed {
    /// Returns the feed, and the end that becomes the tool's stdin.
    pub fn new() -> io::Result<(Self, PipeReader)> {
        let (reader, writer) = io::pipe()?;
        // With room for one page, the pipe is writable exactly when it is empty.
        #[cfg(target_os = "linux")]
        rustix::pipe::fcntl_setpipe_size(&writer, 4096)?;
        let feed = Self {
            writer,
            reader: reader.try_clone()?,
        };
        Ok((feed, reader))
    }

    /// Tells how much of a page of input to offer at once.
    pub fn piece_length(bytes: &[u8]) -> usize {
        bytes.len()
    }

    /// This does not block, provided that the last offer was drained.
    pub fn offer(&self, bytes: &[u8]) -> io::Result<()> {
        (&self.writer).write_all(bytes)
    }

    pub fn await_drained(&self) -> io::Result<()> {
        loop {
            poll_for(&mut [PollFd::new(&self.writer, PollFlags::OUT)], None)?;
            if self.unread() == 0 {
                return Ok(());
            }
            std::thread::sleep(Duration::from_micros(500));
        }
    }

    pub fn unread(&self) -> usize {
        unread(&self.reader)
    }
}
