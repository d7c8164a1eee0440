//! The names of the user and of the machine.

use std::env;
use std::ffi::OsString;

pub fn user_name() -> Option<OsString> {
    env::var_os("USERNAME")
}

pub fn host_name() -> Option<OsString> {
    env::var_os("COMPUTERNAME")
}
