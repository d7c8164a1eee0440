//! Looks into pipes. Anonymous pipes cannot be waited on, so they are polled.

use std::io::{self, PipeReader};
use std::os::windows::io::AsRawHandle;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use windows_sys::Wdk::Storage::FileSystem::{
    FILE_PIPE_CLOSING_STATE, FILE_PIPE_LOCAL_INFORMATION, FilePipeLocalInformation,
    NtQueryInformationFile,
};
use windows_sys::Win32::Foundation::STATUS_PIPE_DISCONNECTED;
use windows_sys::Win32::System::IO::IO_STATUS_BLOCK;
use windows_sys::Win32::System::Pipes::PeekNamedPipe;

pub struct Peeked {
    /// This many bytes were copied into the buffer.
    pub copied: usize,
    /// The pipe holds this many bytes in all.
    pub held: usize,
}

/// The error `BrokenPipe` means that the pipe has ended.
pub fn peek_pipe(pipe: &impl AsRawHandle, buffer: &mut [u8]) -> io::Result<Peeked> {
    let mut copied = 0;
    let mut held = 0;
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
        return Err(io::Error::last_os_error());
    }
    Ok(Peeked {
        copied: copied as usize,
        held: held as usize,
    })
}

/// An error counts as ready, so that the read which follows can report it.
pub fn is_ready(pipe: &impl AsRawHandle) -> bool {
    match peek_pipe(pipe, &mut []) {
        Ok(peeked) => peeked.held > 0,
        Err(_) => true,
    }
}

/// Returns false if the time runs out first.
pub fn poll_until(timeout: Option<Duration>, is_done: impl Fn() -> bool) -> bool {
    let began = Instant::now();
    while !is_done() {
        let waited = began.elapsed();
        if timeout.is_some_and(|timeout| waited >= timeout) {
            return false;
        }
        // Even the shortest sleep is long beside a prompt answer.
        if waited < Duration::from_millis(1) {
            std::thread::yield_now();
        } else {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    true
}

pub fn unread(pipe: &PipeReader) -> usize {
    peek_pipe(pipe, &mut []).map_or(0, |peeked| peeked.held)
}

pub fn readable(pipe: &PipeReader, timeout: Duration) -> io::Result<bool> {
    Ok(poll_until(Some(timeout), || is_ready(pipe)))
}

/// The writing end of a pipe cannot be peeked at.
pub fn has_unread_output() -> bool {
    false
}

/// This only asks, since a reader may take a write of no bytes for the end of its input.
pub fn has_lost_reader(pipe: &impl AsRawHandle) -> bool {
    let mut status = IO_STATUS_BLOCK::default();
    let mut facts = FILE_PIPE_LOCAL_INFORMATION::default();
    // SAFETY: both structures are locals, and the size of the second is passed with it.
    let result = unsafe {
        NtQueryInformationFile(
            pipe.as_raw_handle(),
            &mut status,
            (&raw mut facts).cast(),
            size_of_val(&facts) as u32,
            FilePipeLocalInformation,
        )
    };
    result == STATUS_PIPE_DISCONNECTED
        || (result >= 0 && facts.NamedPipeState == FILE_PIPE_CLOSING_STATE)
}
