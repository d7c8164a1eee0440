//! Looks at stdin without taking it, so that what a tool leaves unread stays for the next reader.

use std::io::{self, Read, Seek};
use std::os::unix::fs::FileTypeExt;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};
use rustix::net::{RecvFlags, recv};

use super::files::standard;
use super::output::unread;
use super::signals::poll_for;
use crate::adapters::os::types::{Standard, StdinKind};

#[cfg(target_os = "linux")]
const CLOSED: PollFlags = PollFlags::HUP.union(PollFlags::RDHUP);
#[cfg(not(target_os = "linux"))]
const CLOSED: PollFlags = PollFlags::HUP;

pub fn source_of_stdin() -> StdinKind {
    let Ok(metadata) = standard(Standard::Input).metadata() else {
        return StdinKind::Device;
    };
    let kind = metadata.file_type();
    if kind.is_file() {
        StdinKind::File
    } else if kind.is_fifo() || kind.is_socket() {
        StdinKind::Stream
    } else {
        StdinKind::Device
    }
}

/// How stdin can be looked at.
enum Method {
    /// A file is read and then wound back.
    Seek,
    /// A socket has `MSG_PEEK`.
    Socket,
    /// A pipe is copied with `tee(2)` into this pipe of our own.
    #[cfg(target_os = "linux")]
    Tee(io::PipeReader, io::PipeWriter),
    /// Nothing else can be looked at, so this many bytes are read and held until they are taken.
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
                let (reader, writer) = io::pipe()?;
                Method::Tee(reader, writer)
            }
            _ => Method::Hold(overreach),
        };
        Ok(Self {
            method,
            held: Vec::new(),
        })
    }

    /// Stdin must be ready. Zero means its end, and `WouldBlock` that another reader was quicker.
    pub fn peek(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut stdin = standard(Standard::Input);
        match &mut self.method {
            Method::Seek => {
                let length = stdin.read(buffer)?;
                stdin.seek_relative(-(length as i64))?;
                Ok(length)
            }
            Method::Socket => {
                let (length, _) = recv(&*stdin, buffer, RecvFlags::PEEK | RecvFlags::DONTWAIT)?;
                Ok(length)
            }
            #[cfg(target_os = "linux")]
            Method::Tee(reader, writer) => {
                use rustix::pipe::{SpliceFlags, tee};

                let length = tee(&*stdin, writer, buffer.len(), SpliceFlags::NONBLOCK)?;
                reader.read_exact(&mut buffer[..length])?;
                Ok(length)
            }
            Method::Hold(most) => {
                let most = buffer.len().min(*most);
                if self.held.is_empty() {
                    let length = stdin.read(&mut buffer[..most])?;
                    self.held.extend(&buffer[..length]);
                }
                self.held.as_slice().read(buffer)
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

    /// Tells whether the writer has left, and the bytes just peeked at are the last.
    pub fn ends_after(&self, length: usize) -> bool {
        let stdin = standard(Standard::Input);
        let mut polled = [PollFd::new(&*stdin, CLOSED | PollFlags::IN)];
        if poll_for(&mut polled, Some(Duration::ZERO)).is_err() {
            return false;
        }
        let writer_has_left = polled[0].revents().intersects(CLOSED);
        writer_has_left && unread(&*stdin) + self.held.len() == length
    }
}

/// Waits until the writer of stdin has closed it, unless more than `most` bytes are there already.
pub fn await_end_of_input(most: usize, timeout: Duration) {
    let stdin = standard(Standard::Input);
    if unread(&*stdin) <= most {
        // A failure only cuts the wait short.
        let _ = poll_for(&mut [PollFd::new(&*stdin, CLOSED)], Some(timeout));
    }
}
