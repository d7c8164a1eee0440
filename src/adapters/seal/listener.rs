//! The descriptor on which filtered calls arrive and are answered. Once it is closed, they all fail.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;

use super::abi::{Syscall, identify};
use super::caller::Thread;
use crate::adapters::os::errno::retried;

/// With this flag (Linux 6.6), caller and listener hand one processor back and forth.
const SYNC_WAKE_UP: libc::c_ulong = 1;

pub struct Listener(OwnedFd);

/// A system call that waits for an answer.
pub struct Notice {
    id: u64,
    pub caller: Thread,
    pub call: Syscall,
    pub is_native: bool,
    pub arguments: [u64; 6],
    /// The address of the instruction after the call.
    pub returns_to: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NoticeReply {
    /// The kernel carries the call out.
    Proceed,
    Return(i64),
    Fail(i32),
}

impl Listener {
    pub fn new(descriptor: OwnedFd) -> Self {
        // SAFETY: this request takes its flags by value. An older kernel refuses it, and is only slower.
        unsafe {
            libc::ioctl(
                descriptor.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS,
                SYNC_WAKE_UP,
            )
        };
        Self(descriptor)
    }

    /// Waits for a call. Gives `None` once `stopper` is shut, or no process is left under the filter.
    pub fn next(&self, stopper: &UnixStream) -> io::Result<Option<Notice>> {
        loop {
            let mut watched = [
                PollFd::new(&self.0, PollFlags::IN),
                PollFd::new(stopper, PollFlags::IN),
            ];
            retry_on_intr(|| poll(&mut watched, None))?;
            if !watched[1].revents().is_empty() || !watched[0].revents().contains(PollFlags::IN) {
                return Ok(None);
            }
            match self.receive() {
                // The caller was interrupted or killed meanwhile.
                Err(error) if error.raw_os_error() == Some(libc::ENOENT) => {}
                received => return received.map(Some),
            }
        }
    }

    fn receive(&self) -> io::Result<Notice> {
        // SAFETY: the structure holds only integers, and the kernel wants them zero.
        let mut raw: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: the request fills in a structure of this type.
        retried(|| unsafe {
            libc::ioctl(
                self.0.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_RECV,
                &raw mut raw,
            )
        })?;
        let (abi, call) = identify(raw.data.arch, raw.data.nr).ok_or(io::ErrorKind::Unsupported)?;
        let mut arguments = raw.data.args;
        // An i386 call ignores the upper halves of the registers, which a 64-bit process may have set.
        if abi.arch & 0x8000_0000 == 0 {
            arguments = arguments.map(|value| u64::from(value as u32));
        }
        Ok(Notice {
            id: raw.id,
            caller: Thread(raw.pid as i32),
            call,
            is_native: abi.is_native,
            arguments,
            returns_to: raw.data.instruction_pointer,
        })
    }

    pub fn is_waiting(&self, notice: &Notice) -> bool {
        let request = libc::SECCOMP_IOCTL_NOTIF_ID_VALID;
        // SAFETY: the request reads one id.
        retried(|| unsafe { libc::ioctl(self.0.as_raw_fd(), request, &raw const notice.id) })
            .is_ok()
    }

    /// Writes to the memory of a caller, unless it has moved on and may be using that for something else.
    pub fn write(&self, notice: &Notice, address: u64, bytes: &[u8]) -> io::Result<()> {
        if !self.is_waiting(notice) {
            return Err(io::ErrorKind::NotFound.into());
        }
        notice.caller.write(address, bytes)
    }

    /// A caller that has gone needs no answer, so this cannot fail.
    pub fn answer(&self, notice: &Notice, answer: NoticeReply) {
        let mut raw = libc::seccomp_notif_resp {
            id: notice.id,
            val: 0,
            error: 0,
            flags: 0,
        };
        match answer {
            NoticeReply::Proceed => raw.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            NoticeReply::Return(value) => raw.val = value,
            NoticeReply::Fail(code) => raw.error = -code,
        }
        // SAFETY: the request reads a structure of this type.
        let _ = retried(|| unsafe {
            libc::ioctl(
                self.0.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_SEND,
                &raw mut raw,
            )
        });
    }
}
