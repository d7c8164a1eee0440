//! The ids of sessions and process groups.
//!
//! One that began outside our PID namespace, or that `init` handed down, has the id 0. The `Pid` of
//! `rustix` cannot hold that, so these go through `libc`.

use std::fs::File;
use std::os::fd::AsRawFd;

use libc::pid_t;

pub fn session_of(process: u32) -> Option<pid_t> {
    // SAFETY: `getsid` takes no pointers.
    unless_failed(unsafe { libc::getsid(process as pid_t) })
}

pub fn own_group() -> pid_t {
    // SAFETY: `getpgrp` takes no pointers.
    unsafe { libc::getpgrp() }
}

/// Gives nothing unless the terminal controls this process.
pub fn session_at(terminal: &File) -> Option<pid_t> {
    // SAFETY: `tcgetsid` takes no pointers.
    unless_failed(unsafe { libc::tcgetsid(terminal.as_raw_fd()) })
}

/// Gives nothing unless the terminal controls this process.
pub fn foreground_group(terminal: &File) -> Option<pid_t> {
    // SAFETY: `tcgetpgrp` takes no pointers.
    unless_failed(unsafe { libc::tcgetpgrp(terminal.as_raw_fd()) })
}

fn unless_failed(id: pid_t) -> Option<pid_t> {
    (id >= 0).then_some(id)
}
