//! Waits for stdin, and looks at it without taking it.

use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::windows::io::AsRawHandle;
use std::time::Duration;

use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_DISK, FILE_TYPE_PIPE, GetFileType};

use super::pipes::{is_ready, peek_pipe, poll_until};
use super::standard;
use crate::adapters::os::{Interest, Source, Standard, Wake};

pub fn source_of_stdin() -> Source {
    // SAFETY: the call only inspects the handle.
    match unsafe { GetFileType(io::stdin().as_raw_handle()) } {
        FILE_TYPE_DISK => Source::File,
        FILE_TYPE_PIPE => Source::Stream,
        _ => Source::Device,
    }
}

pub fn wait_for(interest: Interest, timeout: Option<Duration>) -> io::Result<Wake> {
    // Writing nothing fails once the reader of a pipe has gone.
    let reader_left = || interest.reader && standard(Standard::Output).write(&[]).is_err();
    let has_input = || interest.input && is_ready(&io::stdin());
    let woke_in_time = poll_until(timeout, || has_input() || reader_left());
    if !woke_in_time {
        Ok(Wake::Timeout)
    } else if has_input() {
        Ok(Wake::Input)
    } else {
        Ok(Wake::ReaderGone)
    }
}

pub struct Peeker {
    source: Source,
}

impl Peeker {
    pub fn new(_overreach: usize) -> io::Result<Self> {
        Ok(Self {
            source: source_of_stdin(),
        })
    }

    pub fn peek(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut stdin = standard(Standard::Input);
        match self.source {
            Source::File => {
                let length = stdin.read(buffer)?;
                stdin.seek_relative(-(length as i64))?;
                Ok(length)
            }
            // A device cannot be looked at, so it gives up one byte at a time.
            Source::Device => stdin.read(&mut buffer[..1]),
            Source::Stream => match peek_pipe(&*stdin, buffer) {
                Ok(peeked) if peeked.copied == 0 => Err(ErrorKind::WouldBlock.into()),
                Ok(peeked) => Ok(peeked.copied),
                Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(0),
                Err(error) => Err(error),
            },
        }
    }

    pub fn take(&mut self, length: usize) -> io::Result<()> {
        // `peek` has already taken a device's byte.
        if self.source == Source::Device {
            return Ok(());
        }
        standard(Standard::Input).read_exact(&mut vec![0; length])
    }

    pub fn ends_after(&self, _: usize) -> bool {
        false
    }
}

/// A pipe tells that it is closed only once it is empty.
pub fn await_end_of_input(_most: usize, _timeout: std::time::Duration) {}
