//! The recorder's thread that starts a helper for each intercept that connects.

use std::os::fd::OwnedFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{io, thread};

use rustix::net::sockopt::socket_peercred;
use rustix::net::{Shutdown, shutdown};

use super::helper::HELPER_FLAG;
use crate::adapters::os::leftovers::turn_to_wait;
use crate::adapters::os::mark::Mark;
use crate::adapters::os::user_id;

/// Dropping it stops it.
pub struct Launcher(UnixListener);

/// It has no file, since the path of a state folder may be too long for a socket.
pub fn address_of(intercepts: &Path) -> io::Result<SocketAddr> {
    let recording = intercepts.parent().and_then(Path::file_name);
    let recording = recording.ok_or(io::ErrorKind::NotFound)?;
    SocketAddr::from_abstract_name([b"cli-replay/", recording.as_bytes()].concat())
}

/// Anyone can connect to such a socket, or take its name first. Gives the process at the other end.
pub fn trusted_peer(connection: &UnixStream) -> io::Result<i32> {
    let peer = socket_peercred(connection)?;
    if peer.uid.as_raw() != user_id() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    Ok(peer.pid.as_raw_pid())
}

impl Launcher {
    pub fn start(intercepts: &Path) -> io::Result<Self> {
        let listener = UnixListener::bind_addr(&address_of(intercepts)?)?;
        let own = listener.try_clone()?;
        thread::Builder::new().spawn(move || {
            for connection in listener.incoming().map_while(Result::ok) {
                // The intercept then finds its connection closed, and runs the tool itself.
                let _ = start_helper(connection);
            }
        })?;
        Ok(Self(own))
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        let _ = shutdown(&self.0, Shutdown::Both);
    }
}

/// The script's supervisor reaps it, as it does every child.
fn start_helper(connection: UnixStream) -> io::Result<()> {
    trusted_peer(&connection)?;
    let mut command = Command::new("/proc/self/exe");
    command.arg0("cli-replay").arg(HELPER_FLAG).env_clear();
    command.stdin(OwnedFd::from(connection));
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mark = Mark::outside();
    // SAFETY: the closure only makes system calls, and does not allocate.
    unsafe { command.pre_exec(move || mark.put_on(0)) };
    let _turn = turn_to_wait();
    command.spawn().map(drop)
}
