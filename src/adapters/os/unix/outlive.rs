//! Waits in the background for a shell that cannot safely run a trap when it exits.

use std::fs::File;
use std::io;
use std::path::Path;

use super::files::standard;
use crate::adapters::os::types::Standard;

/// A shell hands out descriptors below this.
const MOST_DESCRIPTORS: i32 = 256;

/// Stdin is the shell's own descriptor of `file`. This ends the process for its caller, and returns
/// in a detached copy once the shell, and all that inherited the descriptor, have closed it.
///
/// No thread may have been started, and no file opened.
pub fn outlive_holders(file: &Path) -> io::Result<()> {
    // Whoever reads from a pipe of the shell would wait for us too.
    for descriptor in 3..MOST_DESCRIPTORS {
        // SAFETY: nothing in this process owns such a descriptor yet.
        unsafe { libc::close(descriptor) };
    }
    // The lock belongs to the shell's descriptor, so it lasts after we have let go of ours.
    let shells = standard(Standard::Input);
    shells.lock_shared()?;
    let own = File::open(file)?;
    if own.try_lock().is_ok() {
        return Err(io::Error::other("stdin is not the file to wait for"));
    }
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    detach()?;
    own.lock()
}

fn detach() -> io::Result<()> {
    // The shell's process group may be killed whole. Only a group's leader cannot leave it.
    let _ = rustix::process::setsid();
    // SAFETY: the process has one thread.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => Ok(()),
        _ => std::process::exit(0),
    }
}
