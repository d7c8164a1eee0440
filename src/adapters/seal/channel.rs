//! How a sealed process speaks to the listener: by a `faccessat` on a descriptor that cannot exist.
//!
//! That needs no variable, file or socket that a script could take away. Without a seal it just fails.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::session::SealedSession;
use crate::adapters::os::errno::retried;
use crate::adapters::os::invoked_path;
use crate::adapters::os::mark::Mark;

pub const CHANNEL: i32 = -0x5ea1;

#[derive(Serialize, Deserialize)]
pub enum ChannelRequest {
    /// The reply is empty.
    Hello,
    /// A session begins inside the seal. The reply is the mark for its command.
    Enter(Box<SealedSession>),
    /// The reply is the session's findings.
    Leave(Mark),
    /// The intercept that was started by this path will run a real tool. The reply is the path that its
    /// caller meant, if that was another.
    RunTool(OsString),
}

impl ChannelRequest {
    /// No reply to it is longer than this.
    pub fn reply_room(&self) -> usize {
        match self {
            Self::Hello | Self::Enter(_) => 1 << 8,
            Self::RunTool(_) => 1 << 15,
            Self::Leave(_) => 1 << 20,
        }
    }
}

pub fn ask<T: DeserializeOwned>(request: &ChannelRequest) -> io::Result<T> {
    let mut reply = vec![0_u8; request.reply_room()];
    let request = serde_json::to_vec(request)?;
    // SAFETY: the kernel reads only the name. The listener reads the request, and writes within the reply.
    let length = retried(|| unsafe {
        libc::syscall(
            libc::SYS_faccessat,
            libc::c_long::from(CHANNEL),
            c"cli-replay-seal".as_ptr(),
            0_usize,
            request.as_ptr(),
            request.len(),
            reply.as_mut_ptr(),
        )
    })?;
    reply.truncate(length as usize);
    Ok(serde_json::from_slice(&reply)?)
}

pub fn is_sealed() -> bool {
    ask::<()>(&ChannelRequest::Hello).is_ok()
}

static MEANT: OnceLock<Option<OsString>> = OnceLock::new();

/// A helper is told what its intercept has asked.
pub fn set_redirected_from(meant: Option<OsString>) {
    MEANT.get_or_init(|| meant);
}

/// The path that the caller meant to start, if the seal started this process in its place.
///
/// Asking also tells the seal to leave alone what this intercept starts from now on.
pub fn redirected_from() -> Option<PathBuf> {
    let meant = MEANT.get_or_init(|| ask(&ChannelRequest::RunTool(invoked_path()?.into())).ok()?);
    meant.as_ref().map(PathBuf::from)
}
