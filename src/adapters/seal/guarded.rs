//! The system calls that the barrier judges, and which of their arguments say what.

use libc::c_long;

#[derive(Clone, Copy, PartialEq)]
pub enum Guarded {
    File(FileCall),
    Socket(SocketCall),
    Signal(SignalCall),
}

/// The arguments that name a file, by their indexes.
#[derive(Clone, Copy, PartialEq)]
pub struct Named {
    /// A relative path counts from this descriptor, and with no path it is the file itself.
    pub descriptor: Option<usize>,
    pub path: Option<usize>,
    pub last_link: LastLink,
}

/// What a call does about a link that is the last name of its path.
#[derive(Clone, Copy, PartialEq)]
pub enum LastLink {
    Followed,
    Kept,
    /// It is kept if this argument has `AT_SYMLINK_NOFOLLOW`.
    KeptByFlag(usize),
    /// It is followed if this argument has `AT_SYMLINK_FOLLOW`.
    FollowedByFlag(usize),
}

/// A number is the index of an argument.
#[derive(Clone, Copy, PartialEq)]
pub enum FileCall {
    Open {
        file: Named,
        flags: usize,
    },
    /// Its flags are in a structure, where the filter cannot see them.
    Openat2,
    #[cfg_attr(
        target_arch = "aarch64",
        expect(dead_code, reason = "it has no such call")
    )]
    Creat,
    Truncate(Named),
    Create(Named),
    Remove(Named),
    Rename(Named, Named),
    Link(Named, Named),
    Mode {
        file: Named,
        mode: usize,
    },
    /// The group follows the user.
    Owner {
        file: Named,
        user: usize,
    },
    Times(Named),
    Attributes(Named),
}

#[derive(Clone, Copy, PartialEq)]
pub enum SocketCall {
    Bind,
    Listen,
    Connect,
    Sendto,
    Sendmsg,
    Sendmmsg,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SignalCall {
    /// The first argument is a process or a group, and the second the signal.
    Process,
    /// The first argument is a process, the second its thread, and the third the signal.
    Thread,
    Descriptor,
}

impl SignalCall {
    pub fn signal_index(self) -> usize {
        if self == Self::Thread { 2 } else { 1 }
    }
}

pub const fn path(index: usize, last_link: LastLink) -> Named {
    Named {
        descriptor: None,
        path: Some(index),
        last_link,
    }
}

/// The path follows the descriptor.
pub const fn at(index: usize, last_link: LastLink) -> Named {
    Named {
        descriptor: Some(index),
        path: Some(index + 1),
        last_link,
    }
}

const OPEN_FILE: Named = Named {
    descriptor: Some(0),
    path: None,
    last_link: LastLink::Followed,
};

/// The calls since Linux 5.1 have one number on every processor.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") {
    264
} else {
    38
};

use FileCall::{Attributes, Create, Link, Mode, Open, Owner, Remove, Rename, Times};
use LastLink::{Followed, FollowedByFlag, Kept, KeptByFlag};

#[rustfmt::skip]
const FILE_CALLS: &[(c_long, FileCall)] = &[
    (libc::SYS_openat, Open { file: at(0, Followed), flags: 2 }),
    (libc::SYS_openat2, FileCall::Openat2),
    (libc::SYS_truncate, FileCall::Truncate(path(0, Followed))),
    (libc::SYS_mkdirat, Create(at(0, Kept))),
    (libc::SYS_mknodat, Create(at(0, Kept))),
    (libc::SYS_symlinkat, Create(at(1, Kept))),
    (libc::SYS_unlinkat, Remove(at(0, Kept))),
    (RENAMEAT, Rename(at(0, Kept), at(2, Kept))),
    (libc::SYS_renameat2, Rename(at(0, Kept), at(2, Kept))),
    (libc::SYS_linkat, Link(at(0, FollowedByFlag(4)), at(2, Kept))),
    (libc::SYS_fchmod, Mode { file: OPEN_FILE, mode: 1 }),
    (libc::SYS_fchmodat, Mode { file: at(0, Followed), mode: 2 }),
    (FCHMODAT2, Mode { file: at(0, KeptByFlag(3)), mode: 2 }),
    (libc::SYS_fchown, Owner { file: OPEN_FILE, user: 1 }),
    (libc::SYS_fchownat, Owner { file: at(0, KeptByFlag(4)), user: 2 }),
    (libc::SYS_utimensat, Times(at(0, KeptByFlag(3)))),
    (libc::SYS_setxattr, Attributes(path(0, Followed))),
    (libc::SYS_lsetxattr, Attributes(path(0, Kept))),
    (libc::SYS_fsetxattr, Attributes(OPEN_FILE)),
    (SETXATTRAT, Attributes(at(0, KeptByFlag(2)))),
    (libc::SYS_removexattr, Attributes(path(0, Followed))),
    (libc::SYS_lremovexattr, Attributes(path(0, Kept))),
    (libc::SYS_fremovexattr, Attributes(OPEN_FILE)),
    (REMOVEXATTRAT, Attributes(at(0, KeptByFlag(2)))),
];

#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER_FILE_CALLS: &[(c_long, FileCall)] = &[
    (libc::SYS_open, Open { file: path(0, Followed), flags: 1 }),
    (libc::SYS_creat, FileCall::Creat),
    (libc::SYS_mkdir, Create(path(0, Kept))),
    (libc::SYS_mknod, Create(path(0, Kept))),
    (libc::SYS_symlink, Create(path(1, Kept))),
    (libc::SYS_unlink, Remove(path(0, Kept))),
    (libc::SYS_rmdir, Remove(path(0, Kept))),
    (libc::SYS_rename, Rename(path(0, Kept), path(1, Kept))),
    (libc::SYS_link, Link(path(0, Kept), path(1, Kept))),
    (libc::SYS_chmod, Mode { file: path(0, Followed), mode: 1 }),
    (libc::SYS_chown, Owner { file: path(0, Followed), user: 1 }),
    (libc::SYS_lchown, Owner { file: path(0, Kept), user: 1 }),
    (libc::SYS_utime, Times(path(0, Followed))),
    (libc::SYS_utimes, Times(path(0, Followed))),
    (libc::SYS_futimesat, Times(at(0, Followed))),
];
#[cfg(target_arch = "aarch64")]
const OLDER_FILE_CALLS: &[(c_long, FileCall)] = &[];

const SOCKET_CALLS: &[(c_long, SocketCall)] = &[
    (libc::SYS_bind, SocketCall::Bind),
    (libc::SYS_listen, SocketCall::Listen),
    (libc::SYS_connect, SocketCall::Connect),
    (libc::SYS_sendto, SocketCall::Sendto),
    (libc::SYS_sendmsg, SocketCall::Sendmsg),
    (libc::SYS_sendmmsg, SocketCall::Sendmmsg),
];

const SIGNAL_CALLS: &[(c_long, SignalCall)] = &[
    (libc::SYS_kill, SignalCall::Process),
    (libc::SYS_tkill, SignalCall::Process),
    (libc::SYS_rt_sigqueueinfo, SignalCall::Process),
    (libc::SYS_tgkill, SignalCall::Thread),
    (libc::SYS_rt_tgsigqueueinfo, SignalCall::Thread),
    (libc::SYS_pidfd_send_signal, SignalCall::Descriptor),
];

/// Each with its number in the processor's own interface.
pub fn guarded_calls() -> impl Iterator<Item = (c_long, Guarded)> {
    let files = FILE_CALLS.iter().chain(OLDER_FILE_CALLS);
    let files = files.map(|&(number, call)| (number, Guarded::File(call)));
    let sockets = SOCKET_CALLS.iter();
    let sockets = sockets.map(|&(number, call)| (number, Guarded::Socket(call)));
    let signals = SIGNAL_CALLS.iter();
    let signals = signals.map(|&(number, call)| (number, Guarded::Signal(call)));
    files.chain(sockets).chain(signals)
}
