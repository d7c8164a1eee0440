//! Gets between a tool and a pipe that one of its arguments names.

use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::fs::FileTypeExt;

/// If the descriptor is an inherited pipe to read from, puts a new pipe in its place. Returns the
/// old pipe, and the writing end of the new one.
pub fn interpose_pipe(descriptor: i32) -> io::Result<Option<(File, PipeWriter)>> {
    // SAFETY: neither call takes a pointer, and both fail for a descriptor that is not open.
    let (descriptor_flags, status_flags) = unsafe {
        (
            libc::fcntl(descriptor, libc::F_GETFD),
            libc::fcntl(descriptor, libc::F_GETFL),
        )
    };
    // The descriptors that this process opened itself are all marked close-on-exec.
    let is_inherited = descriptor_flags == 0;
    if !is_inherited || status_flags & libc::O_ACCMODE != libc::O_RDONLY {
        return Ok(None);
    }
    // SAFETY: the descriptor is open, and nothing in this process closes it.
    let source = File::from(unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?);
    if !source.metadata()?.file_type().is_fifo() {
        return Ok(None);
    }
    let (reader, writer) = io::pipe()?;
    // SAFETY: both descriptors are open, and no value in this process owns the one that is replaced.
    if unsafe { libc::dup2(reader.as_raw_fd(), descriptor) } == -1 {
        return Err(io::Error::last_os_error());
    }
    Ok(Some((source, writer)))
}
