//! Job control for a tool that is outside the caller's job, since it has a session of its own.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::adapters::os::unix::signals::{block, is_ignored};

static IS_ASKED: AtomicBool = AtomicBool::new(false);

extern "C" fn note_request(_signal: libc::c_int) {
    IS_ASKED.store(true, SeqCst);
}

/// While this exists, Ctrl-Z is only noted.
pub struct Suspension(());

impl Suspension {
    pub fn catch() -> Option<Self> {
        if is_ignored(libc::SIGTSTP) {
            return None;
        }
        set_action(note_request as *const () as usize);
        Some(Self(()))
    }

    pub fn is_asked(&self) -> bool {
        IS_ASKED.swap(false, SeqCst)
    }

    /// Stops the tool's process group and this process, and returns when the job is continued.
    pub fn suspend(&self, tool: i32) {
        set_action(libc::SIG_DFL);
        // SAFETY: these take no pointers. SIGTSTP would not stop a group with no shell in its session.
        unsafe {
            libc::killpg(tool, libc::SIGSTOP);
            libc::raise(libc::SIGTSTP);
            libc::killpg(tool, libc::SIGCONT);
        }
        set_action(note_request as *const () as usize);
    }
}

impl Drop for Suspension {
    fn drop(&mut self) {
        set_action(libc::SIG_DFL);
    }
}

fn set_action(action: libc::sighandler_t) {
    // SAFETY: the action is the default, or a handler that only stores to an atomic.
    unsafe { libc::signal(libc::SIGTSTP, action) };
}

/// From now on, this thread's use of the terminal from the background stops nobody.
pub fn never_stop_for_terminal() {
    block(&[libc::SIGTTIN, libc::SIGTTOU]);
}
