//! What the barrier refused, and what would permit it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::layout::shared_entry;
use crate::domain::text::Bytes;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refusal {
    pub program: Bytes,
    pub attempt: Attempt,
    /// How long the log of the script's lines was, in a run that has one.
    pub logged: usize,
}

/// Its paths are the real ones, also where the script went through the mirror.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Attempt {
    Create(Bytes),
    Change(Bytes),
    Remove(Bytes),
    Connect(Bytes),
    Signal(Bytes),
    /// The program's memory cannot be read, so nobody knows what it asked for.
    Unreadable,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the barrier refused to let {} ", self.program)?;
        match &self.attempt {
            Attempt::Create(path) => {
                // A new name is often a random one, so its folder is the remedy that lasts.
                let folder = Bytes::from_os(path.path().parent().unwrap_or(&path.path()));
                write!(out, "create {path}; {}", write_remedy(&folder))
            }
            Attempt::Change(path) => write!(out, "change {path}; {}", write_remedy(path)),
            Attempt::Remove(path) => write!(out, "remove {path}; {}", write_remedy(path)),
            Attempt::Connect(address) => write!(
                out,
                "connect to {address}; intercept it, or set run.allow.network: true"
            ),
            Attempt::Signal(target) => write!(
                out,
                "signal {target}, which the test did not start; only run.isolate: false allows that"
            ),
            Attempt::Unreadable => out.write_str(
                "write or connect, since its memory cannot be read, as after a change of user; \
                 intercept it, or set run.isolate: false to let it act on this machine",
            ),
        }
    }
}

fn write_remedy(path: &Bytes) -> String {
    let mut remedy = format!("to permit that, add {path} to run.allow.write");
    if shared_entry(&path.path()).is_some_and(|entry| entry == path.path()) {
        remedy += ", or name it in run.files to have it set aside for the test";
    }
    remedy
}
