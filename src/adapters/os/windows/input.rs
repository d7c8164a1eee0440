//! Waits for stdin, and looks at it without taking it.

use std::io::{self, ErrorKind, Read, Seek};
use std::os::windows::io::AsRawHandle;
use std::time::Duration;

use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_DISK, FILE_TYPE_PIPE, GetFileType};

use super::files::standard;
use super::pipes::{has_lost_reader, is_ready, peek_pipe, poll_until};
use crate::adapters::os::types::{Interest, Standard, StdinKind, Wake};

pub fn source_of_stdin() -> StdinKind {
    // SAFETY: the call only inspects the handle.
    match unsafe { GetFileType(io::stdin().as_raw_handle()) } {
        FILE_TYPE_DISK => StdinKind::File,
        FILE_TYPE_PIPE => StdinKind::Stream,
        _ => StdinKind::Device,
    }
}

pub fn wait_for(interest: Interest, timeout: Option<Duration>) -> io::Result<Wake> {
    let reader_left = || interest.reader && has_lost_reader(&*standard(Standard::Output));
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
    source: StdinKind,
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
            StdinKind::File => {
                let length = stdin.read(buffer)?;
                stdin.seek_relative(-(length as i64))?;
                Ok(length)
            }
            // A device cannot be looked at, so it gives up one byte at a time.
            StdinKind::Device => stdin.read(&mut buffer[..1]),
            StdinKind::Stream => match peek_pipe(&*stdin, buffer) {
                Ok(peeked) if peeked.copied == 0 => Err(ErrorKind::WouldBlock.into()),
                Ok(peeked) => Ok(peeked.copied),
                Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(0),
                Err(error) => Err(error),
            },
        }
    }

    pub fn take(&mut self, length: usize) -> io::Result<()> {
        // `peek` has already taken a device's byte.
        if self.source == StdinKind::Device {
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
