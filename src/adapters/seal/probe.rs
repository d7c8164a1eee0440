//! Finds out whether this system allows the seal, by trying its parts on a short-lived child.

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;
use std::{fs, io, process, ptr};

use super::caller::Thread;
use super::channel::is_sealed;
use super::filter;
use super::redirect::trace;
use crate::adapters::os::errno::{checked, retried};
use crate::adapters::os::mark::Mark;
use crate::adapters::os::supervise::die_with_parent;

/// In the child, this is the error that installing a filter gave, or 0.
static OUTCOME: AtomicI32 = AtomicI32::new(0);

/// The reason reads well after "but" or "since".
pub fn probe() -> Result<(), String> {
    static VERDICT: OnceLock<Result<(), String>> = OnceLock::new();
    VERDICT.get_or_init(try_each_part).clone()
}

fn try_each_part() -> Result<(), String> {
    if !Mark::is_possible() {
        return Err("the hard limit on file locks (ulimit -Hx) has been lowered".into());
    }
    if is_sealed() {
        return Ok(());
    }
    if !fs::read_link("/proc/self").is_ok_and(|own| own == Path::new(&process::id().to_string())) {
        return Err("/proc does not show this process".into());
    }
    let no_ptrace = |error| format!("this system does not allow ptrace: {error}");
    // There is no process 0, so any other error comes from a filter such as a container's.
    if let Err(error) = trace(libc::PTRACE_SEIZE as libc::c_long, 0, 0)
        && error.raw_os_error() != Some(libc::ESRCH)
    {
        return Err(no_ptrace(error));
    }
    let child =
        start_child().map_err(|error| format!("no process could be started to try it: {error}"))?;
    match outcome_of(child).map_err(no_ptrace)? {
        0 => Ok(()),
        libc::EBUSY => Err("another program already listens to this process's system calls".into()),
        libc::EINVAL => Err("this kernel lacks the seccomp notifications of Linux 5.7".into()),
        code => Err(format!(
            "this system does not allow seccomp: {}",
            io::Error::from_raw_os_error(code)
        )),
    }
}

/// The child sends no signal when it ends, so it can be waited for even where SIGCHLD is ignored.
fn start_child() -> io::Result<i32> {
    let parent = process::id();
    // SAFETY: without flags this is a fork. The child only makes system calls, and never returns.
    let child = checked(unsafe {
        libc::syscall(libc::SYS_clone, 0_usize, 0_usize, 0_usize, 0_usize, 0_usize)
    })?;
    if child != 0 {
        return Ok(child as i32);
    }
    let _ = die_with_parent(parent);
    if let Err(error) = filter::install(&[filter::ALLOW]) {
        OUTCOME.store(error.raw_os_error().unwrap_or(libc::EPERM), SeqCst);
    }
    loop {
        // SAFETY: neither call takes pointers.
        unsafe { libc::kill(libc::getpid(), libc::SIGSTOP) };
    }
}

/// Reading the child's memory takes the same rights as tracing it, under Yama too.
fn outcome_of(child: i32) -> io::Result<i32> {
    // SAFETY: `waitpid` takes null for a status that is not wanted.
    let wait = |options| {
        retried(|| unsafe { libc::waitpid(child, ptr::null_mut(), options | libc::__WALL) })
    };
    let mut outcome = [0; 4];
    let read = wait(libc::WUNTRACED)
        .and_then(|_| Thread(child).read(OUTCOME.as_ptr() as u64, &mut outcome));
    // SAFETY: `kill` takes no pointers, and the child does not end by itself.
    unsafe { libc::kill(child, libc::SIGKILL) };
    let _ = wait(0);
    read.map(|()| i32::from_ne_bytes(outcome))
}
