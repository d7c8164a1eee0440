//! The seccomp filter, which chooses the calls that wait for the listener.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, c_ulong, sock_filter};

use super::abi::{ABIS, Call};
use super::channel::CHANNEL;
use super::checked;

/// These are offsets into `seccomp_data`.
const NUMBER: u32 = 0;
const ARCH: u32 = 4;
const ARGUMENTS: u32 = 16;

pub const ALLOW: sock_filter = give(libc::SECCOMP_RET_ALLOW);
const NOTIFY: sock_filter = give(libc::SECCOMP_RET_USER_NOTIF);
const UNKNOWN_ABI: sock_filter = give(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);

const fn instruction(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    }
}

const fn give(action: u32) -> sock_filter {
    instruction(BPF_RET, action, 0, 0)
}

fn load(offset: u32) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0)
}

/// Loads the low half of an argument.
fn load_argument(index: u32) -> sock_filter {
    load(ARGUMENTS + 8 * index)
}

fn skip_unless(value: u32, count: usize) -> sock_filter {
    instruction(BPF_JMP | BPF_JEQ, value, 0, count as u8)
}

/// A walk over a tree asks relative to a folder, or about the link itself. No search for a program does,
/// and such walks would take several times as long if they waited for us.
fn plain_look(flags_index: u32) -> Vec<sock_filter> {
    let other_purposes = (libc::AT_SYMLINK_NOFOLLOW | libc::AT_EMPTY_PATH) as u32;
    vec![
        load_argument(0),
        skip_unless(libc::AT_FDCWD as u32, 3),
        load_argument(flags_index),
        instruction(BPF_JMP | BPF_JSET, other_purposes, 1, 0),
        NOTIFY,
        ALLOW,
    ]
}

fn decision(call: Call) -> Vec<sock_filter> {
    match call {
        Call::Execve | Call::Execveat | Call::Stat | Call::Access => vec![NOTIFY],
        Call::Fstatat => plain_look(3),
        Call::Statx => plain_look(2),
        Call::Faccessat => vec![
            load_argument(0),
            skip_unless(libc::AT_FDCWD as u32, 1),
            NOTIFY,
            skip_unless(CHANNEL as u32, 1),
            NOTIFY,
            ALLOW,
        ],
        Call::Sigaction => vec![
            load_argument(0),
            skip_unless(libc::SIGCHLD as u32, 1),
            NOTIFY,
            ALLOW,
        ],
    }
}

pub fn program() -> Vec<sock_filter> {
    let mut program = Vec::new();
    for abi in ABIS {
        let mut calls = vec![load(NUMBER)];
        for &(number, call) in abi.calls {
            let decision = decision(call);
            calls.push(skip_unless(number as u32, decision.len()));
            calls.extend(decision);
        }
        program.extend([load(ARCH), skip_unless(abi.arch, calls.len())]);
        program.extend(calls);
    }
    program.push(load(ARCH));
    for abi in ABIS {
        program.extend([skip_unless(abi.arch, 1), ALLOW]);
    }
    program.push(UNKNOWN_ABI);
    program
}

/// Puts this thread under a filter, and gives its listener. It is safe between `fork` and `exec`.
pub fn install(program: &[sock_filter]) -> io::Result<OwnedFd> {
    // SAFETY: this request takes no pointers.
    checked(unsafe {
        libc::prctl(
            libc::PR_SET_NO_NEW_PRIVS,
            1_usize,
            0_usize,
            0_usize,
            0_usize,
        )
    })?;
    // TSYNC_ESRCH does nothing here, but a kernel that knows it (5.7) can also let a call go on.
    // Without SPEC_ALLOW, some kernels slow a filtered process down to guard against speculation.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
        | libc::SECCOMP_FILTER_FLAG_TSYNC_ESRCH
        | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // Since Linux 5.19, a call that we have taken up can be kept from failing with EINTR.
    match install_with(
        program,
        flags | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
    ) {
        Err(error) if error.raw_os_error() == Some(libc::EINVAL) => install_with(program, flags),
        result => result,
    }
}

fn install_with(program: &[sock_filter], flags: c_ulong) -> io::Result<OwnedFd> {
    let program = libc::sock_fprog {
        len: program.len() as u16,
        filter: program.as_ptr().cast_mut(),
    };
    let mode = libc::SECCOMP_SET_MODE_FILTER;
    // SAFETY: the kernel only reads the program, which outlives the call.
    let listener =
        checked(unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program) })?;
    // SAFETY: the descriptor is new, and so has no other owner.
    Ok(unsafe { OwnedFd::from_raw_fd(listener as i32) })
}
