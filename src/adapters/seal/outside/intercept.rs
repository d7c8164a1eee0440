//! The side of an intercept whose call a helper records.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process;

use super::context::Context;
use super::helper::HandedCall;
use super::launcher::{address_of, trusted_peer};
use crate::adapters::os::identity;
use crate::adapters::os::signals::{block, unblock};
use crate::adapters::seal::channel::{is_sealed, redirected_from};
use crate::adapters::seal::proxy::{pass_signals_on, signal_queue, signals_to_pass_on};
use crate::adapters::seal::proxy::{receive_message, send_message};
use crate::domain::system::Exit;

/// A helper cannot follow the script into other namespaces or to another user. The network's namespace
/// is not among these, since from another one the launcher cannot be reached.
const SURROUNDINGS: [&str; 7] = [
    "root",
    "ns/cgroup",
    "ns/ipc",
    "ns/mnt",
    "ns/pid",
    "ns/user",
    "ns/uts",
];
const CREDENTIALS: [&str; 4] = ["Uid:", "Gid:", "Groups:", "CapBnd:"];

/// Gives `None` if this process has to record the call itself.
pub fn record_outside(intercept: &Path, arguments: &[OsString]) -> Option<Exit> {
    if !is_sealed() {
        return None;
    }
    let connection = UnixStream::connect_addr(&address_of(intercept.parent()?).ok()?).ok()?;
    let recorder = trusted_peer(&connection).ok()?;
    if surroundings(&recorder.to_string())? != surroundings("self")? {
        return None;
    }
    // SAFETY: neither call takes pointers.
    let group = unsafe { (libc::getsid(0) == libc::getsid(recorder)).then(|| libc::getpgrp()) };
    // Nor can it join another session, and so share a terminal that the script has made.
    if group.is_none() && File::open("/dev/tty").is_ok() {
        return None;
    }

    let passed_on = signals_to_pass_on();
    let signals = signal_queue(&passed_on).ok()?;
    let call = HandedCall {
        process: process::id(),
        intercept: intercept.into(),
        arguments: arguments.into(),
        meant: redirected_from().map(PathBuf::into_os_string),
    };
    block(&passed_on);
    let helper = send_message(&connection, &call)
        .and_then(|()| Context::send_own(&connection, group))
        .and_then(|()| receive_message(&connection));
    let exit = helper.ok().map(|helper| {
        let last_signal = pass_signals_on(helper, signals).ok().flatten();
        // A helper that says nothing was ended by a signal.
        receive_message(&connection).unwrap_or(Exit::Signal(last_signal.unwrap_or(libc::SIGKILL)))
    });
    if let Some(Exit::Signal(signal)) = exit {
        unblock(&[signal]);
    } else if exit.is_none() {
        unblock(&passed_on);
    }
    exit
}

fn surroundings(process: &str) -> Option<Vec<String>> {
    let folder = Path::new("/proc").join(process);
    let status = fs::read(folder.join("status")).ok()?;
    let mut facts = Vec::new();
    for line in String::from_utf8_lossy(&status).lines() {
        if CREDENTIALS.iter().any(|label| line.starts_with(label)) {
            facts.push(line.into());
        }
    }
    for entry in SURROUNDINGS {
        let file = fs::metadata(folder.join(entry)).ok();
        facts.push(format!("{:?}", file.as_ref().map(identity)));
    }
    Some(facts)
}
