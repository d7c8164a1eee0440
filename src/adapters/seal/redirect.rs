//! Makes a waiting start repeat itself with another path. Nothing else is ever traced.
//!
//! The old path cannot be overwritten, since it may be shorter, read-only or still needed.

use std::{io, mem};

use libc::c_long;

use super::abi::{Registers, Syscall};
use super::listener::{Listener, Notice, NoticeReply};
use crate::adapters::os::errno::{checked, retried};
use crate::adapters::os::leftovers::turn_to_wait;

/// The kernel repeats a call that ends with this code, whatever signal handlers run first.
const ERESTARTNOINTR: i32 = 513;

/// Makes a request that takes no pointers.
pub fn trace(request: c_long, thread: i32, value: c_long) -> io::Result<i64> {
    // SAFETY: the requests that are made through this function touch no memory of ours.
    checked(unsafe {
        libc::syscall(
            libc::SYS_ptrace,
            request,
            c_long::from(thread),
            0_usize,
            value,
        )
    })
}

fn transfer(request: c_long, thread: i32, registers: &mut Registers) -> io::Result<i64> {
    let mut span = libc::iovec {
        iov_base: (&raw mut registers.0).cast(),
        iov_len: size_of_val(&registers.0),
    };
    let set = c_long::from(libc::NT_PRSTATUS);
    // SAFETY: the kernel reads or writes only the span, which covers the registers.
    checked(unsafe {
        libc::syscall(
            libc::SYS_ptrace,
            request,
            c_long::from(thread),
            set,
            &raw mut span,
        )
    })
}

/// Answers the call, unless this fails. Gives the address at which the repeated call will look for a
/// path of `room` bytes, or `None` if the thread died or left the call first.
pub fn repeat_with_new_path(
    listener: &Listener,
    notice: &Notice,
    room: usize,
) -> io::Result<Option<u64>> {
    let thread = notice.caller.0;
    let _turn = turn_to_wait();
    trace(libc::PTRACE_SEIZE as c_long, thread, 0).map_err(|error| {
        io::Error::other(format!(
            "its caller cannot be traced, perhaps since a debugger has it: {error}"
        ))
    })?;
    trace(libc::PTRACE_INTERRUPT as c_long, thread, 0)?;
    // A call that we have taken up wakes only for its answer. The thread then stops on its way out.
    listener.answer(notice, NoticeReply::Fail(ERESTARTNOINTR));
    let Some(signal) = await_stop(thread) else {
        return Ok(None);
    };
    let path_at = point_at_stack(notice, room);
    // These fail only for a thread that was killed.
    let _ = trace(libc::PTRACE_DETACH as c_long, thread, signal.into());
    Ok(path_at.ok().flatten())
}

/// Gives the signal that the stop held back, which is 0 for none, or `None` if the thread died.
fn await_stop(thread: i32) -> Option<i32> {
    // SAFETY: the structure holds only integers.
    let mut info: libc::siginfo_t = unsafe { mem::zeroed() };
    // An exit is left for the main thread to reap, since it may be that of the command.
    let options = libc::WSTOPPED | libc::WEXITED | libc::WNOWAIT | libc::__WALL;
    // SAFETY: the only pointer is to a local of the right type.
    retried(|| unsafe { libc::waitid(libc::P_PID, thread as libc::id_t, &mut info, options) })
        .ok()?;
    if info.si_code != libc::CLD_TRAPPED {
        return None;
    }
    // SAFETY: `waitid` has set the status.
    let status = unsafe { info.si_status() };
    let is_signal = status >> 8 == 0;
    Some(if is_signal { status } else { 0 })
}

fn point_at_stack(notice: &Notice, room: usize) -> io::Result<Option<u64>> {
    let thread = notice.caller.0;
    // SAFETY: the structure holds only integers.
    let mut registers = Registers(unsafe { mem::zeroed() });
    transfer(libc::PTRACE_GETREGSET as c_long, thread, &mut registers)?;
    let path_index = usize::from(notice.call == Syscall::Execveat);
    let has_same_path = *registers.argument(path_index) == notice.arguments[path_index];
    if !has_same_path || !registers.will_repeat_call_before(notice.returns_to) {
        return Ok(None);
    }
    let path_at = registers.end_of_free_stack().wrapping_sub(room as u64);
    *registers.argument(path_index) = path_at;
    if notice.call == Syscall::Execveat {
        // An intercept is a link. Its path is absolute, so the folder does not matter.
        *registers.argument(4) &= !(libc::AT_SYMLINK_NOFOLLOW as u64);
    }
    transfer(libc::PTRACE_SETREGSET as c_long, thread, &mut registers)?;
    Ok(Some(path_at))
}
