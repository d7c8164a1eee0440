//! What a process needs that stands for another: messages, signals and descriptors.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::mem;
use std::os::fd::{AsFd, FromRawFd};
use std::os::unix::net::UnixStream;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, PidfdFlags, pidfd_open};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::adapters::os::errno::checked;
use crate::adapters::os::signals::is_ignored;

const PASSED_ON: [i32; 6] = [
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGTERM,
    libc::SIGUSR1,
    libc::SIGUSR2,
];

/// A message has its length in front, so that the reader takes no descriptor along with it.
pub fn send_message(mut connection: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let text = serde_json::to_vec(message)?;
    connection.write_all(&[&text.len().to_ne_bytes(), &text[..]].concat())
}

pub fn receive_message<T: DeserializeOwned>(mut connection: &UnixStream) -> io::Result<T> {
    let mut length = [0; size_of::<usize>()];
    connection.read_exact(&mut length)?;
    let mut text = vec![0; usize::from_ne_bytes(length)];
    connection.read_exact(&mut text)?;
    Ok(serde_json::from_slice(&text)?)
}

/// The descriptors that a program which we started would get.
pub fn inheritable_descriptors() -> io::Result<Vec<i32>> {
    let mut descriptors = Vec::new();
    for entry in fs::read_dir("/proc/self/fd")? {
        if let Ok(number) = entry?.file_name().to_string_lossy().parse()
            // SAFETY: the request takes no pointers.
            && unsafe { libc::fcntl(number, libc::F_GETFD) } == 0
        {
            descriptors.push(number);
        }
    }
    Ok(descriptors)
}

pub fn signals_to_pass_on() -> Vec<i32> {
    Vec::from_iter(PASSED_ON.into_iter().filter(|&it| !is_ignored(it)))
}

/// These signals can be read from it while they are blocked.
pub fn signal_queue(signals: &[i32]) -> io::Result<File> {
    // SAFETY: the set is a local that `sigemptyset` prepares, and the descriptor is new.
    unsafe {
        let mut set: libc::sigset_t = mem::zeroed();
        libc::sigemptyset(&mut set);
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        let descriptor = checked(libc::signalfd(-1, &set, libc::SFD_CLOEXEC))?;
        Ok(File::from_raw_fd(descriptor as i32))
    }
}

/// Returns once the other process has ended, with the last signal that came.
pub fn pass_signals_on(other: i32, mut signals: File) -> io::Result<Option<i32>> {
    let pid = Pid::from_raw(other).ok_or(io::ErrorKind::InvalidData)?;
    let ended = pidfd_open(pid, PidfdFlags::empty())?;
    let mut last = None;
    loop {
        let mut watched =
            [signals.as_fd(), ended.as_fd()].map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN));
        retry_on_intr(|| poll(&mut watched, None))?;
        if watched[0].revents().is_empty() {
            return Ok(last);
        }
        // The record starts with the signal, an error and a code.
        let mut record = [[0; 4]; size_of::<libc::signalfd_siginfo>() / 4];
        signals.read_exact(record.as_flattened_mut())?;
        let [signal, _, code, ..] = record.map(i32::from_ne_bytes);
        last = Some(signal);
        // What comes from the terminal has reached the other process too, since it is in our group.
        if code != libc::SI_KERNEL {
            // SAFETY: `kill` takes no pointers.
            unsafe { libc::kill(other, signal) };
        }
    }
}
