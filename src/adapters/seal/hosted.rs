//! Runs one program of a test runner under the seal.
//!
//! The runner starts this program in its place. That process passes signals on, and ends as the program
//! does. Its child holds the listener, and stays for as long as anything that the program left running.
//! The listener must be an ancestor, since most systems let no other process read a caller's memory.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{io, ptr, thread};

use rustix::io::retry_on_intr;
use rustix::process::{
    Pid, PidfdFlags, Signal, WaitId, WaitIdOptions, WaitStatus, getpid, pidfd_open,
    pidfd_send_signal, set_child_subreaper, waitid,
};
use serde::{Deserialize, Serialize};

use super::proxy::{
    inheritable_descriptors, pass_signals_on, receive_message, send_message, signal_queue,
    signals_to_pass_on,
};
use super::sealing::Sealing;
use crate::adapters::os::errno::{checked, retried};
use crate::adapters::os::leftovers::{has_children, reap_any};
use crate::adapters::os::signals::{block, unblock};
use crate::domain::seal::SealRules;
use crate::domain::system::{Exit, FAILURE};
use crate::ports::SessionEnvironment;

pub const LAUNCH_FLAG: &str = "--cli-replay-launch";

/// They travel as an argument, so that they hold even when the session has ended or lost its folder.
#[derive(Serialize, Deserialize)]
struct Rules {
    intercepts: PathBuf,
    guard: Option<PathBuf>,
    seal: SealRules,
}

#[derive(Serialize, Deserialize)]
struct Ending {
    exit: Exit,
    has_leftovers: bool,
}

type NoteRefusal<'a> = &'a dyn Fn(&Path, &str);

pub fn launch_arguments(inside: &SessionEnvironment, seal: &SealRules) -> io::Result<Vec<String>> {
    let rules = Rules {
        intercepts: inside.intercepts.clone(),
        guard: inside.guard.clone(),
        seal: seal.clone(),
    };
    Ok(vec![LAUNCH_FLAG.into(), serde_json::to_string(&rules)?])
}

/// `words` are the rules, the program and its `argv`. A refusal is noted with the folder of the intercepts.
pub fn launch(words: &[OsString], note_refusal: NoteRefusal) -> io::Result<Exit> {
    let [rules, program, name, arguments @ ..] = words else {
        return Err(io::Error::other("it needs rules, a path and an argv"));
    };
    let rules = serde_json::from_slice(rules.as_encoded_bytes())?;
    let mut command = Command::new(program);
    command.arg0(name).args(arguments);
    let passed_on = signals_to_pass_on();
    let signals = signal_queue(&passed_on)?;
    let (ours, theirs) = UnixStream::pair()?;
    block(&passed_on);
    // SAFETY: this process has one thread.
    let holder = checked(unsafe { libc::fork() })? as i32;
    if holder == 0 {
        drop(ours);
        hold_listener(command, rules, theirs, note_refusal)?;
        return Ok(Exit::Code(FAILURE));
    }
    drop(theirs);
    let Ok(started) = receive_message(&ours) else {
        // The child has said why.
        return Ok(Exit::Code(FAILURE));
    };
    release_descriptors()?;
    // This fails only if the program has ended already.
    let _ = pass_signals_on(started, signals);
    let ending: Ending = receive_message(&ours)?;
    if !ending.has_leftovers {
        // SAFETY: `waitpid` takes null for a status that is not wanted.
        let _ = retried(|| unsafe { libc::waitpid(holder, ptr::null_mut(), 0) });
    }
    if let Exit::Signal(signal) = ending.exit {
        unblock(&[signal]);
    }
    Ok(ending.exit)
}

fn hold_listener(
    mut command: Command,
    rules: Rules,
    parent: UnixStream,
    note_refusal: NoteRefusal,
) -> io::Result<()> {
    let inside = SessionEnvironment {
        intercepts: rules.intercepts,
        guard: rules.guard,
        ..SessionEnvironment::default()
    };
    set_child_subreaper(Some(getpid()))?;
    let blocked = signals_to_pass_on();
    // SAFETY: the default action is no handler, and the closure only makes system calls.
    unsafe {
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        command.pre_exec(move || {
            unblock(&blocked);
            Ok(())
        });
    }
    let sealing = Sealing::unwatched(&mut command, &inside, rules.seal, None)?;
    let started = Pid::from_child(&command.spawn()?);
    release_descriptors()?;
    send_message(&parent, &started.as_raw_pid())?;

    let program = pidfd_open(started, PidfdFlags::empty())?;
    let mut lifeline = parent.try_clone()?;
    thread::Builder::new().spawn(move || {
        // The runner cannot know that the process which it kills is not the program.
        let _ = io::copy(&mut lifeline, &mut io::sink());
        let _ = pidfd_send_signal(&program, Signal::KILL);
    })?;

    let mut ended = std::iter::from_fn(next_ended);
    let status = ended
        .find(|(process, _)| *process == started)
        .map(|(_, status)| status);
    let ending = Ending {
        exit: status.map_or(Exit::Code(FAILURE), exit_of),
        has_leftovers: has_children(),
    };
    // The parent may have been killed, and what was left running still needs the listener.
    let _ = send_message(&parent, &ending);
    ended.for_each(drop);
    if let Some(reason) = sealing.end().seal.refused {
        note_refusal(&inside.intercepts, &reason);
    }
    Ok(())
}

fn exit_of(status: WaitStatus) -> Exit {
    match status.terminating_signal() {
        Some(signal) => Exit::Signal(signal),
        None => Exit::Code(status.exit_status().unwrap_or(FAILURE)),
    }
}

/// Waits for a child to end. It is `None` once there are no more.
fn next_ended() -> Option<(Pid, WaitStatus)> {
    loop {
        retry_on_intr(|| waitid(WaitId::All, WaitIdOptions::EXITED | WaitIdOptions::NOWAIT))
            .ok()?;
        if let Some(ended) = reap_any().ok()? {
            return Some(ended);
        }
    }
}

/// A pipe ends only when every copy of it is closed, and the runner may be waiting for that.
fn release_descriptors() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    for number in inheritable_descriptors()? {
        // SAFETY: nothing in this process owns the descriptor that is replaced.
        checked(unsafe { libc::dup2(null.as_raw_fd(), number) })?;
    }
    Ok(())
}
