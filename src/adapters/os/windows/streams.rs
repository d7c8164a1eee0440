//! Pipes and the standard streams. Anonymous pipes cannot be waited on, so they are polled.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, PipeReader, PipeWriter, Read, Seek, Write};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_DISK, FILE_TYPE_PIPE, GetFileType};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;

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

/// How much was copied into the buffer, and how much the pipe holds. `BrokenPipe` is its end.
fn peek_pipe(pipe: &impl AsRawHandle, buffer: &mut [u8]) -> io::Result<(usize, usize)> {
    let (mut copied, mut held) = (0, 0);
    // SAFETY: the buffer's length is passed with it, and the counts are locals.
    let succeeded = unsafe {
        PeekNamedPipe(
            pipe.as_raw_handle(),
            buffer.as_mut_ptr().cast(),
            buffer.len() as u32,
            &mut copied,
            &mut held,
            null_mut(),
        )
    };
    if succeeded == 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok((copied as usize, held as usize))
    }
}

fn is_ready(pipe: &impl AsRawHandle) -> bool {
    !matches!(peek_pipe(pipe, &mut []), Ok((_, 0)))
}

fn poll(timeout: Option<Duration>, is_done: impl Fn() -> bool) -> bool {
    let began = Instant::now();
    while !is_done() {
        match began.elapsed() {
            waited if timeout.is_some_and(|timeout| waited >= timeout) => return false,
            waited if waited < Duration::from_millis(1) => std::thread::yield_now(),
            _ => std::thread::sleep(Duration::from_millis(1)),
        }
    }
    true
}

pub fn unread(pipe: &PipeReader) -> usize {
    peek_pipe(pipe, &mut []).map_or(0, |(_, held)| held)
}

pub fn readable(pipe: &PipeReader, timeout: Duration) -> io::Result<bool> {
    Ok(poll(Some(timeout), || is_ready(pipe)))
}

pub fn wait_for(interest: Interest, timeout: Option<Duration>) -> io::Result<Wake> {
    // Writing nothing fails once the reader of a pipe has gone.
    let reader_left = || interest.reader && standard(Standard::Output).write(&[]).is_err();
    let has_input = || interest.input && is_ready(&io::stdin());
    Ok(match poll(timeout, || has_input() || reader_left()) {
        true if has_input() => Wake::Input,
        true => Wake::ReaderGone,
        false => Wake::Timeout,
    })
}

/// A console needs text converted, which `std::io` does.
pub fn write_standard(stream: Standard, bytes: &[u8]) -> io::Result<Option<i32>> {
    let mut file = standard(stream);
    match stream {
        _ if !file.is_terminal() || str::from_utf8(bytes).is_err() => file.write_all(bytes),
        Standard::Error => io::stderr().write_all(bytes),
        _ => io::stdout()
            .write_all(bytes)
            .and_then(|()| io::stdout().flush()),
    }?;
    Ok(None)
}

/// A daemon that writes to a closed pipe gets an error and lives on, so nothing need take our place.
pub fn relay(_: PipeReader, _: Standard) -> io::Result<()> {
    Ok(())
}

pub fn output_pipe() -> io::Result<(PipeReader, PipeWriter)> {
    io::pipe()
}

/// Looks at stdin without taking it.
pub struct Peeker(Source);

impl Peeker {
    pub fn new(_overreach: usize) -> io::Result<Self> {
        Ok(Self(source_of_stdin()))
    }

    pub fn peek(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut stdin = standard(Standard::Input);
        match self.0 {
            Source::File => stdin
                .read(buffer)
                .and_then(|length| stdin.seek_relative(-(length as i64)).map(|()| length)),
            Source::Device => stdin.read(&mut buffer[..1]),
            Source::Stream => match peek_pipe(&*stdin, buffer) {
                Ok((0, _)) => Err(ErrorKind::WouldBlock.into()),
                Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(0),
                other => other.map(|(copied, _)| copied),
            },
        }
    }

    pub fn take(&mut self, length: usize) -> io::Result<()> {
        if self.0 == Source::Device {
            Ok(())
        } else {
            standard(Standard::Input).read_exact(&mut vec![0; length])
        }
    }

    pub fn ends_after(&self, _: usize) -> bool {
        false
    }
}

/// A pipe to a tool's stdin. It tells only whether the tool read all of an offer, so an offer is one line.
pub struct Feed {
    writer: File,
    offered: Mutex<Vec<u8>>,
    refused: AtomicBool,
}

impl Feed {
    pub fn new() -> io::Result<(Self, PipeReader)> {
        let (reader, writer) = io::pipe()?;
        Ok((
            Self {
                writer: OwnedHandle::from(writer).into(),
                offered: Mutex::default(),
                refused: false.into(),
            },
            reader,
        ))
    }

    fn offered(&self) -> std::sync::MutexGuard<'_, Vec<u8>> {
        self.offered
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    pub fn piece_length(bytes: &[u8]) -> usize {
        bytes
            .split_inclusive(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default()
            .len()
    }

    pub fn offer(&self, bytes: &[u8]) -> io::Result<()> {
        *self.offered() = bytes.into();
        Ok(())
    }

    /// Flushing a pipe waits until it is read, and fails if the tool exits first.
    pub fn await_drained(&self) -> io::Result<()> {
        let bytes = self.offered().clone();
        let drained = (&self.writer)
            .write_all(&bytes)
            .and_then(|()| self.writer.sync_all());
        drained
            .inspect(|()| self.offered().clear())
            .inspect_err(|_| self.refused.store(true, SeqCst))
    }

    /// Asked after the tool has exited, when the outcome of the last offer is about to be known.
    pub fn unread(&self) -> usize {
        poll(Some(Duration::from_millis(500)), || {
            self.refused.load(SeqCst) || self.offered().is_empty()
        });
        self.offered().len()
    }
}
