//! The names of the user and of the machine, as `whoami` and `hostname` print them.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;

/// The C library's look-up loads modules, which a static program cannot do.
pub fn user_name() -> Option<OsString> {
    let own_id = rustix::process::geteuid().as_raw().to_string();
    let accounts = fs::read_to_string("/etc/passwd").ok()?;
    let own = accounts
        .lines()
        .find(|line| line.split(':').nth(2) == Some(&own_id))?;
    own.split(':').next().map(OsString::from)
}

pub fn host_name() -> Option<OsString> {
    Some(OsString::from_vec(
        rustix::system::uname().nodename().to_bytes().into(),
    ))
}
