//! Looking at stdin without taking it, so that what a tool leaves unread stays for the next reader.

use std::io::{self, PipeReader, PipeWriter, Read, Seek, Write};
use std::os::unix::fs::FileTypeExt;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};
use rustix::net::{RecvFlags, recv};

use super::signals::poll_for;
use super::{standard, unread};
use crate::adapters::os::{Source, Standard};

pub fn source_of_stdin() -> Source {
    match standard(Standard::Input)
        .metadata()
        .map(|metadata| metadata.file_type())
    {
        Ok(kind) if kind.is_file() => Source::File,
        Ok(kind) if kind.is_fifo() || kind.is_socket() => Source::Stream,
        _ => Source::Device,
    }
}

enum Method {
    Seek,
    Socket,
    #[cfg(target_os = "linux")]
    Tee(PipeReader, PipeWriter),
    /// No way to look: this many bytes are read, and held until they are taken.
    Hold(usize),
}

pub struct Peeker {
    method: Method,
    held: Vec<u8>,
}

impl Peeker {
    /// `overreach` is how much may be read ahead from a source that cannot be peeked at.
    pub fn new(overreach: usize) -> io::Result<Self> {
        let method = match standard(Standard::Input).metadata()?.file_type() {
            kind if kind.is_file() => Method::Seek,
            kind if kind.is_socket() => Method::Socket,
            #[cfg(target_os = "linux")]
            kind if kind.is_fifo() => {
                io::pipe().map(|(reader, writer)| Method::Tee(reader, writer))?
            }
            _ => Method::Hold(overreach),
        };
        Ok(Self {
            method,
            held: Vec::new(),
        })
    }

    /// Call it once stdin is ready. Zero is the end; `WouldBlock` means that another reader was quicker.
    pub fn peek(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut stdin = standard(Standard::Input);
        match &mut self.method {
            Method::Seek => {
                let length = stdin.read(buffer)?;
                stdin.seek_relative(-(length as i64)).map(|()| length)
            }
            Method::Socket => Ok(recv(&*stdin, buffer, RecvFlags::PEEK | RecvFlags::DONTWAIT)?.0),
            #[cfg(target_os = "linux")]
            Method::Tee(reader, writer) => {
                let length = rustix::pipe::tee(
                    &*stdin,
                    writer,
                    buffer.len(),
                    rustix::pipe::SpliceFlags::NONBLOCK,
                )?;
                reader.read_exact(&mut buffer[..length]).map(|()| length)
            }
            Method::Hold(most) => {
                let most = buffer.len().min(*most);
                if self.held.is_empty() {
                    let length = stdin.read(&mut buffer[..most])?;
                    self.held.extend(&buffer[..length]);
                }
                (&self.held[..]).read(buffer)
            }
        }
    }

    pub fn take(&mut self, length: usize) -> io::Result<()> {
        if let Method::Hold(_) = self.method {
            self.held.drain(..length);
            return Ok(());
        }
        standard(Standard::Input).read_exact(&mut vec![0; length])
    }

    /// Whether the writer has left, and the bytes just peeked at are the last.
    pub fn ends_after(&self, length: usize) -> bool {
        #[cfg(target_os = "linux")]
        let closed = PollFlags::HUP | PollFlags::RDHUP;
        #[cfg(not(target_os = "linux"))]
        let closed = PollFlags::HUP;
        let stdin = standard(Standard::Input);
        let mut polled = [PollFd::new(&*stdin, closed | PollFlags::IN)];
        let has_left = poll_for(&mut polled, Some(Duration::ZERO)).is_ok()
            && polled[0].revents().intersects(closed);
        has_left && unread(&*stdin) + self.held.len() == length
    }
}

/// A pipe to a tool's stdin that tells how much the tool has read.
pub struct Feed {
    writer: PipeWriter,
    /// Only Linux reports the unread bytes on the writing end, and this one also spares us EPIPE.
    reader: PipeReader,
}

impl Feed {
    pub fn new() -> io::Result<(Self, PipeReader)> {
        let (reader, writer) = io::pipe()?;
        // With room for one page, the pipe is writable exactly when it is empty.
        #[cfg(target_os = "linux")]
        rustix::pipe::fcntl_setpipe_size(&writer, 4096)?;
        Ok((
            Self {
                writer,
                reader: reader.try_clone()?,
            },
            reader,
        ))
    }

    /// How much of a page of input to offer at once.
    pub fn piece_length(bytes: &[u8]) -> usize {
        bytes.len()
    }

    /// Does not block, provided that the last offer was drained.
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
