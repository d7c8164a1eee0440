//! Runs a child and passes signals on to it. It shares our process group, to keep the terminal.

use std::ffi::OsStr;
use std::fs::File;
use std::future::poll_fn;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::task::{Context, Poll};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use rustix::termios::tcgetpgrp;
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::leftovers::{Leftovers, reap_any};
use super::signals::{is_ignored, unblock};
use super::workers::{give_own_session, is_worker};
use crate::adapters::os::types::Role;
use crate::domain::system::Exit;

/// The last INT or QUIT came from the terminal, which has sent it to the child as well.
static FROM_TERMINAL: AtomicBool = AtomicBool::new(false);

static STOP_REQUESTS: AtomicUsize = AtomicUsize::new(0);

/// This grows with each signal that asks us to stop, from the first supervised child on.
pub fn stop_requests() -> usize {
    STOP_REQUESTS.load(SeqCst)
}

/// From now on, a request to stop is only counted. It is for a process that supervises no script.
pub fn catch_stop_requests() -> io::Result<()> {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    if IS_DONE.swap(true, SeqCst) {
        return Ok(());
    }
    for number in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        if is_keyboard_signal(number) || !is_ignored(number) {
            // SAFETY: the action only adds to an atomic.
            unsafe { signal_hook_registry::register(number, note_stop_request) }?;
        }
    }
    Ok(())
}

fn note_stop_request() {
    STOP_REQUESTS.fetch_add(1, SeqCst);
}

fn asks_to_stop(number: i32) -> bool {
    number != SIGUSR1 && number != SIGUSR2
}

fn note_sender(info: &libc::siginfo_t) {
    // SAFETY: the sender's pid is valid for INT and QUIT, and zero when the kernel sent them.
    let sender = unsafe { info.si_pid() };
    // On Linux, a sender outside our pid namespace is zero as well, but its code is not positive.
    let is_kernel_code = info.si_code > 0 || !cfg!(target_os = "linux");
    FROM_TERMINAL.store(sender == 0 && is_kernel_code, SeqCst);
}

pub fn is_keyboard_signal(number: i32) -> bool {
    number == SIGINT || number == SIGQUIT
}

/// SIGKILL cannot be forwarded, so the kernel is asked to kill the child when we die.
#[cfg(target_os = "linux")]
pub fn die_with_parent(parent: u32) -> io::Result<()> {
    use rustix::process::{Signal, getppid, set_parent_process_death_signal};

    set_parent_process_death_signal(Some(Signal::KILL))?;
    // The signal never comes if the parent died before it was asked for. A parent in another
    // namespace has no id here.
    if getppid().is_some_and(|found| found.as_raw_pid() as u32 != parent) {
        // SAFETY: `_exit` takes no pointers, and is safe between a fork and an exec.
        unsafe { libc::_exit(libc::EXIT_FAILURE) };
    }
    Ok(())
}

fn signals_to_forward(role: Role) -> io::Result<Vec<(i32, Signal)>> {
    let mut forwarded = Vec::new();
    for number in [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2] {
        // A shell ignores the keyboard's signals in a background job, but `kill` should still
        // reach a script.
        let is_always_forwarded = is_keyboard_signal(number) && role == Role::Script;
        if is_ignored(number) && !is_always_forwarded {
            continue;
        }
        if is_keyboard_signal(number) {
            // SAFETY: the action only stores to an atomic.
            unsafe { signal_hook_registry::register_sigaction(number, note_sender) }?;
        }
        if asks_to_stop(number) {
            // SAFETY: the action only adds to an atomic.
            unsafe { signal_hook_registry::register(number, note_stop_request) }?;
        }
        forwarded.push((number, signal(SignalKind::from_raw(number))?));
    }
    Ok(forwarded)
}

enum Event {
    Signal(i32),
    ChildChanged,
}

pub struct Supervisor {
    child_changed: Signal,
    forwarded: Vec<(i32, Signal)>,
    leftovers: Option<Leftovers>,
    /// The child, if the wait for it was given up.
    unfinished: Option<i32>,
}

pub struct Child {
    pub(super) pid: i32,
    /// Our end of its terminal, if it has one of its own.
    pub(super) terminal: Option<File>,
}

impl Supervisor {
    /// This must be called inside a runtime.
    pub fn new(role: Role) -> io::Result<Self> {
        let mut forwarded = Vec::new();
        if !is_worker() {
            forwarded = signals_to_forward(role)?;
        }
        let leftovers = match role {
            Role::Script => Some(Leftovers::watch()?),
            Role::Tool => None,
        };
        // Our caller may have handed it down blocked, and then no child would be seen to end.
        unblock(&[SIGCHLD]);
        Ok(Self {
            child_changed: signal(SignalKind::child())?,
            forwarded,
            leftovers,
            unfinished: None,
        })
    }

    pub fn spawn(&self, mut command: Command, name: &OsStr) -> io::Result<Child> {
        // SAFETY: the function makes only system calls and does not allocate.
        #[cfg(target_os = "linux")]
        unsafe {
            let parent = std::process::id();
            command.pre_exec(move || die_with_parent(parent));
        }
        if is_worker() {
            give_own_session(&mut command);
        }
        if let Some(leftovers) = &self.leftovers {
            leftovers.follow(&mut command);
        }
        let child = command.arg0(name).spawn()?;
        Ok(Child {
            pid: child.id() as i32,
            terminal: None,
        })
    }

    /// `on_stop` hears of each signal that asks the child to end, before the child does.
    pub async fn wait(&mut self, child: Child, on_stop: &dyn Fn()) -> io::Result<Exit> {
        self.unfinished = Some(child.pid);
        loop {
            match poll_fn(|context| self.poll_event(context)).await {
                Event::Signal(number) => {
                    if asks_to_stop(number) {
                        on_stop();
                    }
                    child.forward(number);
                }
                Event::ChildChanged => {
                    if let Some(exit) = child.try_reap()? {
                        self.unfinished = None;
                        return Ok(exit);
                    }
                }
            }
        }
    }

    fn poll_event(&mut self, context: &mut Context) -> Poll<Event> {
        for (number, signal) in &mut self.forwarded {
            if signal.poll_recv(context).is_ready() {
                return Poll::Ready(Event::Signal(*number));
            }
        }
        self.child_changed
            .poll_recv(context)
            .map(|_| Event::ChildChanged)
    }

    /// Ends what is left of a script, and names it. `intercepts` is on the `PATH` of all of it.
    pub fn finish(self, intercepts: &Path) -> Vec<String> {
        match self.leftovers {
            Some(leftovers) => leftovers.end(intercepts, self.unfinished),
            None => Vec::new(),
        }
    }
}

impl Child {
    fn forward(&self, number: i32) {
        let is_typed = is_keyboard_signal(number) && FROM_TERMINAL.load(SeqCst);
        let target = match &self.terminal {
            _ if !is_typed => self.pid,
            // The key would have reached all that runs in the foreground there.
            Some(terminal) => {
                -tcgetpgrp(terminal).map_or(self.pid, |group| group.as_raw_nonzero().get())
            }
            None => return,
        };
        // SAFETY: the child is not yet reaped, so the pid is still its own.
        unsafe { libc::kill(target, number) };
    }

    /// Orphans that we adopted are reaped too, since a script may be waiting for one to disappear.
    fn try_reap(&self) -> io::Result<Option<Exit>> {
        while let Some((pid, status)) = reap_any()? {
            if pid.as_raw_nonzero().get() == self.pid {
                let exit = match status.terminating_signal() {
                    Some(signal) => Exit::Signal(signal),
                    None => Exit::Code(status.exit_status().unwrap_or(1)),
                };
                return Ok(Some(exit));
            }
        }
        Ok(None)
    }
}
