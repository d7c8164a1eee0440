//! A process that kills the sealed ones if cli-replay is killed.
//!
//! They could start nothing more, but a loop or a tool that is already running would go on.

use std::io::{self, PipeWriter, Read};
use std::mem::MaybeUninit;
use std::time::Duration;
use std::{ptr, thread};

use rustix::fs::{Mode, OFlags, RawDir, open};

use crate::adapters::os::errno::{checked, retried};
use crate::adapters::os::mark::Mark;
use crate::adapters::os::signals::block;

/// A process that forks can slip through one listing.
const LISTINGS: usize = 3;
const BETWEEN_LISTINGS: Duration = Duration::from_millis(5);

/// Dropping it dismisses it.
pub struct Watchdog {
    process: i32,
    /// The system closes this when we die.
    _lifeline: PipeWriter,
}

impl Watchdog {
    /// `is_doomed` must not allocate.
    pub fn start(is_doomed: impl Fn(Mark) -> bool) -> io::Result<Self> {
        let (mut reader, writer) = io::pipe()?;
        let own_mark = Mark::watchdog();
        // SAFETY: without flags this is a fork whose child sends no signal when it ends, and so is
        // hidden from waits for any child. It only makes system calls, and never returns.
        let child = checked(unsafe {
            libc::syscall(libc::SYS_clone, 0_usize, 0_usize, 0_usize, 0_usize, 0_usize)
        })? as i32;
        if child != 0 {
            let watchdog = Self {
                process: child,
                _lifeline: writer,
            };
            own_mark.put_on(child)?;
            return Ok(watchdog);
        }
        drop(writer);
        block(&[libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM]);
        // A kill of our whole group must not take it too.
        let _ = rustix::process::setsid();
        let _ = reader.read_exact(&mut [0]);
        for _ in 0..LISTINGS {
            let _ = kill_marked(&is_doomed);
            thread::sleep(BETWEEN_LISTINGS);
        }
        // SAFETY: `_exit` takes no pointers.
        unsafe { libc::_exit(0) }
    }
}

fn kill_marked(is_doomed: &impl Fn(Mark) -> bool) -> io::Result<()> {
    let processes = open(c"/proc", OFlags::RDONLY | OFlags::DIRECTORY, Mode::empty())?;
    let mut buffer = [MaybeUninit::uninit(); 4096];
    let mut entries = RawDir::new(processes, &mut buffer);
    while let Some(entry) = entries.next() {
        let entry = entry?;
        if let Ok(process) = entry.file_name().to_str().unwrap_or_default().parse()
            && Mark::of_own_users(process).is_some_and(is_doomed)
        {
            // SAFETY: `kill` takes no pointers.
            unsafe { libc::kill(process, libc::SIGKILL) };
        }
    }
    Ok(())
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // SAFETY: `kill` takes no pointers, and `waitpid` takes null for a status that is not wanted.
        unsafe {
            libc::kill(self.process, libc::SIGKILL);
            let _ = retried(|| libc::waitpid(self.process, ptr::null_mut(), libc::__WALL));
        }
    }
}
