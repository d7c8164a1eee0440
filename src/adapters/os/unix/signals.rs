//! Signals as events, for a replayed conversation. Its process has one thread and no runtime.

use std::fs::{File, FileType};
use std::io::{self, PipeReader, Read};
use std::os::fd::IntoRawFd;
use std::os::unix::fs::FileTypeExt;
use std::sync::OnceLock;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::files::standard;
use crate::adapters::os::types::{Interest, Standard, Wake};

/// A longer timeout is cut to this, since not every system can wait for longer.
const LONGEST_POLL: Duration = Duration::from_secs(86_400);

/// This holds the signal that is still to be reported, or zero.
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

pub fn block(signals: &[i32]) {
    change_thread_mask(libc::SIG_BLOCK, signals);
}

pub fn unblock(signals: &[i32]) {
    change_thread_mask(libc::SIG_UNBLOCK, signals);
}

fn change_thread_mask(change: libc::c_int, signals: &[i32]) {
    // SAFETY: the set is a local that `sigemptyset` prepares.
    unsafe {
        let mut set: libc::sigset_t = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        libc::pthread_sigmask(change, &set, std::ptr::null_mut());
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
    let mut alarm = ALARM.get()?;
    if CAUGHT.load(SeqCst) == 0 {
        return None;
    }
    alarm.read_exact(&mut [0]).ok()?;
    Some(CAUGHT.swap(0, SeqCst))
}

/// This may return early with nothing ready, for instance when a signal interrupts it.
pub fn poll_for(descriptors: &mut [PollFd], timeout: Option<Duration>) -> io::Result<()> {
    let timeout = match timeout {
        Some(timeout) => Timespec::try_from(timeout.min(LONGEST_POLL)).ok(),
        None => None,
    };
    match poll(descriptors, timeout.as_ref()) {
        Ok(_) | Err(Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

enum Watched {
    Input,
    Reader,
    Alarm,
}

/// macOS cannot poll a device, and its refusal would pass for a hang-up.
fn can_report_hang_up(output: &File) -> bool {
    let is_stream = |kind: FileType| kind.is_fifo() || kind.is_socket();
    cfg!(target_os = "linux") || output.metadata().is_ok_and(|it| is_stream(it.file_type()))
}

/// When several things are ready, input comes first, then a reader that left, then a signal.
pub fn wait_for(interest: Interest, timeout: Option<Duration>) -> io::Result<Wake> {
    let began = Instant::now();
    let stdin = standard(Standard::Input);
    let stdout = standard(Standard::Output);

    let mut watched = Vec::new();
    let mut descriptors = Vec::new();
    if interest.input {
        watched.push(Watched::Input);
        descriptors.push(PollFd::new(&*stdin, PollFlags::IN));
    }
    if interest.reader && can_report_hang_up(&stdout) {
        // Linux reports a hang-up without being asked, but macOS does not.
        watched.push(Watched::Reader);
        descriptors.push(PollFd::new(&*stdout, PollFlags::HUP));
    }
    if let Some(alarm) = ALARM.get() {
        watched.push(Watched::Alarm);
        descriptors.push(PollFd::new(alarm, PollFlags::IN));
    }

    loop {
        let remaining = timeout.map(|timeout| timeout.saturating_sub(began.elapsed()));
        poll_for(&mut descriptors, remaining)?;
        for (what, descriptor) in watched.iter().zip(&descriptors) {
            if descriptor.revents().is_empty() {
                continue;
            }
            match what {
                Watched::Input => return Ok(Wake::Input),
                Watched::Reader => return Ok(Wake::ReaderGone),
                Watched::Alarm => {
                    if let Some(signal) = take_signal() {
                        return Ok(Wake::Signal(signal));
                    }
                }
            }
        }
        if timeout.is_some_and(|timeout| began.elapsed() >= timeout) {
            return Ok(Wake::Timeout);
        }
    }
}

/// Ends this process the way the signal would have. Returns if the signal does not end processes.
pub fn die_of(signal: i32) {
    // A core file of the intercept would be of no use to anybody.
    let no_core_file = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the only pointer is to a local.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &no_core_file);
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
