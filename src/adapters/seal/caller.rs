//! The thread that made a call: its memory, and what `/proc` says of it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::{fs, io};

use crate::adapters::os::errno::checked;
use crate::domain::text::Bytes;

/// Reads in pieces of this size never cross the end of a page.
const PIECE: u64 = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Thread(pub i32);

pub struct Identity {
    pub process: i32,
    /// The user as whom it opens files.
    pub user: u32,
}

fn span(address: u64, length: usize) -> libc::iovec {
    libc::iovec {
        iov_base: address as *mut libc::c_void,
        iov_len: length,
    }
}

fn whole(moved: isize, length: usize) -> io::Result<()> {
    if checked(moved as i64)? as usize == length {
        Ok(())
    } else {
        Err(io::Error::from_raw_os_error(libc::EFAULT))
    }
}

impl Thread {
    pub fn read(self, address: u64, buffer: &mut [u8]) -> io::Result<()> {
        let length = buffer.len();
        let (local, remote) = (
            span(buffer.as_mut_ptr() as u64, length),
            span(address, length),
        );
        // SAFETY: the only memory of ours that is written is the buffer.
        whole(
            unsafe { libc::process_vm_readv(self.0, &local, 1, &remote, 1, 0) },
            length,
        )
    }

    pub fn write(self, address: u64, bytes: &[u8]) -> io::Result<()> {
        let length = bytes.len();
        let (local, remote) = (span(bytes.as_ptr() as u64, length), span(address, length));
        // SAFETY: no memory of ours is written, since we are never the caller.
        whole(
            unsafe { libc::process_vm_writev(self.0, &local, 1, &remote, 1, 0) },
            length,
        )
    }

    pub fn read_path(self, address: u64) -> io::Result<PathBuf> {
        let mut path = Vec::new();
        while path.len() < libc::PATH_MAX as usize {
            let start = path.len();
            let at = address.wrapping_add(start as u64);
            path.resize(start + (PIECE - at % PIECE) as usize, 0);
            self.read(at, &mut path[start..])?;
            if let Some(end) = memchr::memchr(0, &path[start..]) {
                path.truncate(start + end);
                return Ok(OsString::from_vec(path).into());
            }
        }
        Err(io::Error::from_raw_os_error(libc::ENAMETOOLONG))
    }

    pub fn proc(self, entry: &str) -> PathBuf {
        format!("/proc/{}/{entry}", self.0).into()
    }

    /// The first 15 bytes of the name of its program. Any user can read them.
    pub fn name(self) -> Option<Bytes> {
        let line = fs::read(self.proc("comm")).ok()?;
        Some(line.strip_suffix(b"\n")?.into())
    }

    pub fn identity(self) -> io::Result<Identity> {
        let status = fs::read(self.proc("status"))?;
        let status = String::from_utf8_lossy(&status);
        let last_number = |label: &str| -> io::Result<u32> {
            let line = status.lines().find(|line| line.starts_with(label));
            let word = line.and_then(|line| line.split_whitespace().last());
            word.unwrap_or_default().parse().map_err(io::Error::other)
        };
        Ok(Identity {
            process: last_number("Tgid:")? as i32,
            user: last_number("Uid:")?,
        })
    }
}
