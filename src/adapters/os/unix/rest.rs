//! Whether the processes below this one have come to rest. Only `/proc` shows that.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use super::family::children;
use crate::adapters::os::types::Activity;

pub const SHOWS_REST: bool = cfg!(target_os = "linux");

/// The other threads of this process count too, since they serve the script.
pub fn activity() -> Activity {
    let own_thread = fs::canonicalize("/proc/thread-self").unwrap_or_default();
    let mut switches = Vec::new();
    let mut has_sleeper = false;
    let mut pending = vec![std::process::id()];
    while let Some(process) = pending.pop() {
        let threads = fs::read_dir(format!("/proc/{process}/task"));
        for thread in threads.into_iter().flatten().flatten() {
            let thread = thread.path();
            if thread == own_thread {
                continue;
            }
            let status = fs::read(thread.join("status")).unwrap_or_default();
            let status = String::from_utf8_lossy(&status);
            if !status.contains("State:\tS") && !status.contains("State:\tZ") {
                return Activity::Running;
            }
            let counts = status.lines().filter(|line| line.contains("ctxt_switches"));
            switches.push(format!("{}{}", thread.display(), String::from_iter(counts)));
            has_sleeper |= process != std::process::id() && is_asleep(&thread);
        }
        pending.extend(children(process));
    }
    Activity::AtRest {
        switches,
        has_sleeper,
    }
}

#[cfg(target_os = "linux")]
fn is_asleep(thread: &Path) -> bool {
    let call = fs::read_to_string(thread.join("syscall")).unwrap_or_default();
    let mut words = call.split(' ');
    match words.next().and_then(|number| number.parse().ok()) {
        Some(libc::SYS_nanosleep | libc::SYS_clock_nanosleep) => true,
        // With no descriptor, it is only a way to sleep.
        Some(libc::SYS_pselect6) => words.next() == Some("0x0"),
        _ => false,
    }
}

#[cfg(not(target_os = "linux"))]
fn is_asleep(_thread: &Path) -> bool {
    false
}

/// Makes a named pipe, and waits until [`release`] is called on it.
pub fn await_release(pipe: &Path) -> io::Result<()> {
    let name = std::ffi::CString::new(pipe.as_os_str().as_encoded_bytes())?;
    // SAFETY: the only pointer is to a C string.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
        return Err(io::Error::last_os_error());
    }
    File::open(pipe).map(drop)
}

/// Fails if nobody waits at the pipe.
pub fn release(pipe: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    options.write(true).custom_flags(libc::O_NONBLOCK);
    options.open(pipe).map(drop)
}
