//! Runs a child in our own process group, so that it keeps the terminal, and passes signals on to it.

use std::ffi::OsStr;
use std::future::poll_fn;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::Poll;

use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use rustix::process::{WaitOptions, wait};
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::leftovers::Leftovers;
use super::signals::is_ignored;
use crate::adapters::os::Role;
use crate::domain::system::Exit;

/// The last INT or QUIT came from the terminal, which has sent it to the child as well.
static FROM_TERMINAL: AtomicBool = AtomicBool::new(false);

fn note_sender(info: &libc::siginfo_t) {
    // SAFETY: the sender's pid is valid for INT and QUIT, and zero when the kernel sent them.
    FROM_TERMINAL.store(
        unsafe { info.si_pid() } == 0 && (info.si_code > 0 || !cfg!(target_os = "linux")),
        SeqCst,
    );
}

pub struct Supervisor {
    child_changed: Signal,
    forwarded: Vec<(i32, Signal)>,
    leftovers: Option<Leftovers>,
}

pub struct Child(i32);

impl Supervisor {
    /// Must be called inside a runtime.
    pub fn new(role: Role) -> io::Result<Self> {
        let mut forwarded = Vec::new();
        for number in [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2] {
            let is_keyboard = [SIGINT, SIGQUIT].contains(&number);
            // A shell ignores the keyboard's signals in a background job, but `kill` should still reach a script.
            if is_ignored(number) && !(is_keyboard && role == Role::Script) {
                continue;
            }
            if is_keyboard {
                // SAFETY: the action only stores to an atomic.
                unsafe { signal_hook_registry::register_sigaction(number, note_sender) }?;
            }
            forwarded.push((number, signal(SignalKind::from_raw(number))?));
        }
        let leftovers = (role == Role::Script).then(Leftovers::watch);
        Ok(Self {
            child_changed: signal(SignalKind::child())?,
            forwarded,
            leftovers,
        })
    }

    pub fn spawn(&self, mut command: Command, name: &OsStr) -> io::Result<Child> {
        // SAFETY: the closure makes one system call. SIGKILL cannot be forwarded, so the kernel is asked to.
        #[cfg(target_os = "linux")]
        unsafe {
            command.pre_exec(|| {
                Ok(rustix::process::set_parent_process_death_signal(Some(
                    rustix::process::Signal::KILL,
                ))?)
            });
        }
        command
            .arg0(name)
            .spawn()
            .map(|child| Child(child.id() as i32))
    }

    /// `on_stop` hears of each signal that asks the child to end, before the child does.
    pub async fn wait(&mut self, child: Child, on_stop: &dyn Fn()) -> io::Result<Exit> {
        loop {
            let received = poll_fn(|context| {
                let mut signals = self.forwarded.iter_mut();
                match signals.find_map(|(number, signal)| {
                    signal.poll_recv(context).is_ready().then_some(*number)
                }) {
                    Some(number) => Poll::Ready(Some(number)),
                    None => self.child_changed.poll_recv(context).map(|_| None),
                }
            });
            if let Some(number) = received.await {
                if ![SIGUSR1, SIGUSR2].contains(&number) {
                    on_stop();
                }
                if !([SIGINT, SIGQUIT].contains(&number) && FROM_TERMINAL.load(SeqCst)) {
                    // SAFETY: the child is not yet reaped, so the pid is still its own.
                    unsafe { libc::kill(child.0, number) };
                }
                continue;
            }
            // Orphans that we adopted are reaped too: a script may be waiting for one to disappear.
            while let Some((pid, status)) = wait(WaitOptions::NOHANG)? {
                if pid.as_raw_nonzero().get() == child.0 {
                    return Ok(status
                        .terminating_signal()
                        .map_or(Exit::Code(status.exit_status().unwrap_or(1)), Exit::Signal));
                }
            }
        }
    }

    /// Ends what a script left running. `intercepts` is on the `PATH` of all of it.
    pub fn finish(self, intercepts: &Path) {
        self.leftovers
            .into_iter()
            .for_each(|leftovers| leftovers.end(intercepts));
    }
}
