//! A number that a process carries, which tells whose rules apply to it.
//!
//! It is kept in the soft limit on file locks, which Linux has not enforced since 2.4. Unlike the
//! environment or a line of parents, that survives `env -i` and the orphaning of a daemon.

use std::sync::OnceLock;
use std::{fs, io, ptr};

use serde::{Deserialize, Serialize};

use super::errno::checked;





/// The limit is this tag, then the listener, then the index. No limit that a person would set is near.
const TAG: u64 = 0x5ea1;
const LISTENER_BITS: u32 = 24;
const INDEX_BITS: u32 = 24;
const TAG_SHIFT: u32 = LISTENER_BITS + INDEX_BITS;

/// The last two indexes are for processes that a listener's owner starts outside the seal.
const OUTSIDE: u32 = (1 << INDEX_BITS) - 1;
const WATCHDOG: u32 = OUTSIDE - 1;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// It is random, since processes in other namespaces may have our process id.
    listener: u32,
    pub index: u32,
}

fn own_listener() -> u32 {
    static NUMBER: OnceLock<u32> = OnceLock::new();
    *NUMBER.get_or_init(|| uuid::Uuid::new_v4().as_fields().0 >> (32 - LISTENER_BITS))
}

fn limit_of(process: i32) -> io::Result<libc::rlimit> {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the only pointer is to a local of the right type.
    checked(unsafe { libc::prlimit(process, libc::RLIMIT_LOCKS, ptr::null(), &mut limit) })?;
    Ok(limit)
}

/// The limits of another user's process can only be read as text.
fn listed_limit(process: i32) -> Option<u64> {
    let limits = fs::read_to_string(format!("/proc/{process}/limits")).ok()?;
    let (_, rest) = limits.split_once("Max file locks")?;
    rest.split_whitespace().next()?.parse().ok()
}

impl Mark {
    pub fn is_possible() -> bool {
        limit_of(0).is_ok_and(|limit| limit.rlim_max >> TAG_SHIFT > TAG)
    }

    /// A mark of this process's listener.
    pub fn own(index: u32) -> Self {
        Self {
            listener: own_listener(),
            index,
        }
    }

    pub fn outside() -> Self {
        Self::own(OUTSIDE)
    }

    pub fn watchdog() -> Self {
        Self::own(WATCHDOG)
    }

    pub fn is_of_a_watchdog(self) -> bool {
        self.index == WATCHDOG
    }

    /// Whether it marks a process under this process's listener.
    pub fn is_sealed_by_us(self) -> bool {
        self.listener == own_listener() && self.index < WATCHDOG
    }

    pub fn of(process: i32) -> Option<Self> {
        match limit_of(process) {
            Ok(limit) => Self::decode(limit.rlim_cur),
            Err(_) => Self::decode(listed_limit(process)?),
        }
    }

    /// Like [`Self::of`], without allocating, and so only for a process that we could kill.
    pub fn of_own_users(process: i32) -> Option<Self> {
        Self::decode(limit_of(process).ok()?.rlim_cur)
    }

    fn decode(limit: u64) -> Option<Self> {
        let part = |shift: u32, bits: u32| ((limit >> shift) & ((1 << bits) - 1)) as u32;
        (limit >> TAG_SHIFT == TAG).then(|| Self {
            listener: part(INDEX_BITS, LISTENER_BITS),
            index: part(0, INDEX_BITS),
        })
    }

    /// Process 0 is this one. It is safe between `fork` and `exec`.
    pub fn put_on(self, process: i32) -> io::Result<()> {
        let mut limit = limit_of(process)?;
        limit.rlim_cur =
            TAG << TAG_SHIFT | u64::from(self.listener) << INDEX_BITS | u64::from(self.index);
        // SAFETY: the only pointer is to a local of the right type.
        checked(unsafe { libc::prlimit(process, libc::RLIMIT_LOCKS, &limit, ptr::null_mut()) })?;
        Ok(())
    }
}

