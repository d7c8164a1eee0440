//! Signals as events, for a replayed conversation. Its process has one thread and no runtime.

use std::io::{self, PipeReader};
use std::os::fd::{AsFd, IntoRawFd};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::standard;
use crate::adapters::os::{Interest, Standard, Wake};

static CAUGHT: AtomicI32 = AtomicI32::new(0);
/// The handler writes to this pipe, so that a signal just before a wait still ends it.
static ALARM_WRITER: AtomicI32 = AtomicI32::new(-1);
static ALARM: OnceLock<PipeReader> = OnceLock::new();

extern "C" fn on_signal(signal: libc::c_int) {
    if CAUGHT.swap(signal, SeqCst) == 0 {
        // SAFETY: `write` may be called in a handler, and the byte is static.
        unsafe { libc::write(ALARM_WRITER.load(SeqCst), c"!".as_ptr().cast(), 1) };
    }
}

pub fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and a null new action only reads the old one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

pub fn trap_signals() -> io::Result<()> {
    let (reader, writer) = io::pipe()?;
    ALARM_WRITER.store(writer.into_raw_fd(), SeqCst);
    ALARM.get_or_init(|| reader);
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
        if !is_ignored(signal) {
            // SAFETY: the handler is async-signal-safe. Without SA_RESTART a blocked write returns.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                action.sa_sigaction = on_signal as *const () as usize;
                libc::sigaction(signal, &action, std::ptr::null_mut());
            }
        }
    }
    Ok(())
}

/// Each signal is reported once.
pub fn take_signal() -> Option<i32> {
    let mut alarm = ALARM.get().filter(|_| CAUGHT.load(SeqCst) != 0)?;
    io::Read::read(&mut alarm, &mut [0]).ok()?;
    Some(CAUGHT.swap(0, SeqCst))
}

pub fn poll_for(descriptors: &mut [PollFd], timeout: Option<Duration>) -> io::Result<()> {
    let timeout = timeout
        .and_then(|timeout| Timespec::try_from(timeout.min(Duration::from_secs(86_400))).ok());
    match poll(descriptors, timeout.as_ref()) {
        Ok(_) | Err(Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

pub fn wait_for(interest: Interest, timeout: Option<Duration>) -> io::Result<Wake> {
    let (began, stdin, stdout) = (
        Instant::now(),
        standard(Standard::Input),
        standard(Standard::Output),
    );
    let watched = [
        interest
            .input
            .then(|| (stdin.as_fd(), PollFlags::IN, Some(Wake::Input))),
        interest
            .reader
            .then(|| (stdout.as_fd(), PollFlags::empty(), Some(Wake::ReaderGone))),
        ALARM
            .get()
            .map(|alarm| (alarm.as_fd(), PollFlags::IN, None)),
    ];
    loop {
        let mut polled: Vec<_> = watched
            .iter()
            .flatten()
            .map(|(file, flags, _)| PollFd::new(file, *flags))
            .collect();
        poll_for(
            &mut polled,
            timeout.map(|timeout| timeout.saturating_sub(began.elapsed())),
        )?;
        let ready = polled
            .iter()
            .zip(watched.iter().flatten())
            .find(|(polled, _)| !polled.revents().is_empty());
        let wake =
            ready.and_then(|(_, (_, _, wake))| wake.or_else(|| take_signal().map(Wake::Signal)));
        if let Some(wake) = wake.or(timeout
            .filter(|timeout| began.elapsed() >= *timeout)
            .map(|_| Wake::Timeout))
        {
            return Ok(wake);
        }
    }
}

/// Ends this process the way the signal would have. Returns if the signal does not end processes.
pub fn die_of(signal: i32) {
    // SAFETY: plain calls on a local. A core file of the intercept would be of no use to anybody.
    unsafe {
        libc::setrlimit(
            libc::RLIMIT_CORE,
            &libc::rlimit {
                rlim_cur: 0,
                rlim_max: 0,
            },
        );
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
