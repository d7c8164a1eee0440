//! A number that a process carries, which tells whose rules apply to it.
//!
//! It is kept in the soft limit on file locks, which Linux has not enforced since 2.4. Unlike the
//! environment or a line of parents, that survives `env -i` and the orphaning of a daemon.

use std::{fs, io, ptr};

use serde::{Deserialize, Serialize};

use super::caller::Caller;
use super::checked;

/// No limit that a person would set is near this one.
const FIRST: u64 = 0x5ea1 << 32;

/// A process that carries no mark counts as having the default one.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Mark(pub u32);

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
fn listed_limit(caller: Caller) -> Option<u64> {
    let limits = fs::read_to_string(caller.proc("limits")).ok()?;
    let (_, rest) = limits.split_once("Max file locks")?;
    rest.split_whitespace().next()?.parse().ok()
}

impl Mark {
    pub fn is_possible() -> bool {
        limit_of(0).is_ok_and(|limit| limit.rlim_max > FIRST + u64::from(u32::MAX))
    }

    pub fn of(caller: Caller) -> Self {
        let value = match limit_of(caller.0) {
            Ok(limit) => limit.rlim_cur,
            Err(_) => listed_limit(caller).unwrap_or(FIRST),
        };
        u32::try_from(value.wrapping_sub(FIRST))
            .map(Self)
            .unwrap_or_default()
    }

    /// Process 0 is this one. It is safe between `fork` and `exec`.
    pub fn put_on(self, process: i32) -> io::Result<()> {
        let mut limit = limit_of(process)?;
        limit.rlim_cur = FIRST + u64::from(self.0);
        // SAFETY: the only pointer is to a local of the right type.
        checked(unsafe { libc::prlimit(process, libc::RLIMIT_LOCKS, &limit, ptr::null_mut()) })?;
        Ok(())
    }
}
