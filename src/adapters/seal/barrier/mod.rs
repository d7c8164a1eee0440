//! The barrier: the listener also judges each call that would change a file, connect or send a signal.
//!
//! `calls` lists those, and `files`, `sockets` and `signals` read and judge one kind each. A path can
//! change between our look and the kernel's, so `backstop` has the kernel refuse by itself what it can.

pub mod backstop;
mod files;
mod signals;
mod sockets;
mod state;

use super::guarded::Guarded;
use super::listener::{Notice, NoticeReply};
use crate::domain::isolation::Attempt;

pub use self::files::changed_files;
pub use state::Barrier;

impl Barrier {
    /// `is_own` tells whether the test started a process.
    pub fn judge(
        &mut self,
        notice: &Notice,
        call: Guarded,
        is_own: &dyn Fn(i32) -> bool,
    ) -> NoticeReply {
        let judged = match call {
            Guarded::File(call) => self.on_file_call(notice, call),
            Guarded::Socket(call) => self.on_socket_call(notice, call),
            Guarded::Signal(call) => self.on_signal_call(notice, call, is_own),
        };
        judged.unwrap_or_else(|error| match error.raw_os_error() {
            Some(libc::EPERM | libc::EACCES) | None => {
                self.refuse(notice.caller, Attempt::Unreadable)
            }
            // The kernel would have failed the call for the same reason.
            Some(code) => NoticeReply::Fail(code),
        })
    }
}
