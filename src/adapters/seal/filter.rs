//! The seccomp filter, which chooses the calls that wait for the listener.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{
    BPF_ABS, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, c_ulong,
    sock_filter,
};

use super::abi::{ABIS, Syscall};
use super::channel::CHANNEL;
use super::guarded::{FileCall, Guarded, SocketCall};
use super::handover;
use crate::adapters::os::errno::checked;

/// These are offsets into `seccomp_data`.
const NUMBER: u32 = 0;
const ARCH: u32 = 4;
const ARGUMENTS: u32 = 16;

pub const ALLOW: sock_filter = give(libc::SECCOMP_RET_ALLOW);
const NOTIFY: sock_filter = give(libc::SECCOMP_RET_USER_NOTIF);
const NO_SUCH_CALL: sock_filter = give(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);
const PRETEND: sock_filter = give(libc::SECCOMP_RET_ERRNO);

/// The numbers of x32 start here.
const FIRST_FOREIGN_NUMBER: u32 = 0x4000_0000;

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

fn decision(call: Syscall) -> Vec<sock_filter> {
    match call {
        Syscall::Execve | Syscall::Execveat | Syscall::Stat | Syscall::Access => vec![NOTIFY],
        Syscall::Fstatat => plain_look(3),
        Syscall::Statx => plain_look(2),
        Syscall::Faccessat => vec![
            load_argument(0),
            skip_unless(libc::AT_FDCWD as u32, 1),
            NOTIFY,
            skip_unless(CHANNEL as u32, 1),
            NOTIFY,
            ALLOW,
        ],
        Syscall::Sigaction => vec![
            load_argument(0),
            skip_unless(libc::SIGCHLD as u32, 1),
            NOTIFY,
            ALLOW,
        ],
        Syscall::Guarded(call) => guarded_decision(call),
    }
}

fn notify_unless(index: usize, harmless: &[u32]) -> Vec<sock_filter> {
    let mut decision = vec![load_argument(index as u32)];
    for &value in harmless {
        decision.extend([skip_unless(value, 1), ALLOW]);
    }
    decision.push(NOTIFY);
    decision
}

fn guarded_decision(call: Guarded) -> Vec<sock_filter> {
    match call {
        Guarded::File(FileCall::Open { flags, .. }) => {
            let changes = libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC;
            let skip_unless_changing = instruction(BPF_JMP | BPF_JSET, changes as u32, 0, 1);
            vec![
                load_argument(flags as u32),
                skip_unless_changing,
                NOTIFY,
                ALLOW,
            ]
        }
        // Its last argument is the length of an address.
        Guarded::Socket(SocketCall::Sendto) => notify_unless(5, &[0]),
        Guarded::Socket(SocketCall::Sendmsg) => notify_unless(2, &[handover::FLAGS.bits()]),
        // Signal 0 only asks, and Go sends SIGURG to its own threads all the time.
        Guarded::Signal(call) => notify_unless(call.signal_index(), &[0, libc::SIGURG as u32]),
        _ => vec![NOTIFY],
    }
}

/// Closes the ways on which the listener could not follow a program. Other calls go on to what follows.
fn blind_spots() -> Vec<sock_filter> {
    vec![
        load(ARCH),
        instruction(BPF_JMP | BPF_JEQ, ABIS[0].arch, 1, 0),
        NO_SUCH_CALL,
        load(NUMBER),
        instruction(BPF_JMP | BPF_JGE, FIRST_FOREIGN_NUMBER, 0, 1),
        NO_SUCH_CALL,
        skip_unless(libc::SYS_io_uring_setup as u32, 1),
        NO_SUCH_CALL,
        // ssh-agent and gpg hide their memory, and in a replay they hold no real secret.
        skip_unless(libc::SYS_prctl as u32, 3),
        load_argument(0),
        skip_unless(libc::PR_SET_DUMPABLE as u32, 1),
        PRETEND,
    ]
}

/// A session inside another has no listener of its own.
pub fn program(has_listener: bool, has_barrier: bool) -> Vec<sock_filter> {
    let mut program = if has_barrier {
        blind_spots()
    } else {
        Vec::new()
    };
    if !has_listener {
        program.push(ALLOW);
        return program;
    }
    for abi in ABIS {
        let mut calls = vec![load(NUMBER)];
        for (number, call) in abi.calls() {
            let decision = decision(call);
            calls.push(skip_unless(number as u32, decision.len()));
            calls.extend(decision);
        }
        // Only a jump without a condition can be longer than 255.
        program.extend([
            load(ARCH),
            instruction(BPF_JMP | BPF_JEQ, abi.arch, 1, 0),
            instruction(BPF_JMP | BPF_JA, calls.len() as u32, 0, 0),
        ]);
        program.extend(calls);
    }
    program.push(load(ARCH));
    for abi in ABIS {
        program.extend([skip_unless(abi.arch, 1), ALLOW]);
    }
    program.push(NO_SUCH_CALL);
    program
}

/// Adds a filter to those of this sealed thread. It is safe between `fork` and `exec`.
pub fn add(program: &[sock_filter]) -> io::Result<()> {
    set_filter(program, libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW).map(drop)
}

/// Puts this thread under a filter, and gives its listener. It is safe between `fork` and `exec`.
pub fn install(program: &[sock_filter]) -> io::Result<OwnedFd> {
    rustix::thread::set_no_new_privs(true)?;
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
    let listener = set_filter(program, flags)?;
    // SAFETY: the descriptor is new, and so has no other owner.
    Ok(unsafe { OwnedFd::from_raw_fd(listener as i32) })
}

fn set_filter(program: &[sock_filter], flags: c_ulong) -> io::Result<i64> {
    let program = libc::sock_fprog {
        len: program.len() as u16,
        filter: program.as_ptr().cast_mut(),
    };
    let mode = libc::SECCOMP_SET_MODE_FILTER;
    // SAFETY: the kernel only reads the program, which outlives the call.
    checked(unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program) })
}
