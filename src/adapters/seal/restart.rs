//! Keeps the end of a background job from failing a call of dash or BusyBox.
//!
//! Until the listener has taken a call up, a signal can interrupt it, and a handler without `SA_RESTART`
//! turns that into EINTR. These shells always have such a handler for SIGCHLD, and would take the error to
//! mean that a file is missing. They wait for children in `sigsuspend`, which the flag does not affect.

use std::fs;

use super::listener::{Listener, Notice, NoticeReply};
use super::paths::base_name;

const SHELLS: [&str; 4] = ["dash", "ash", "busybox", "sh"];

/// Adds `SA_RESTART` to the action that such a shell is about to set.
pub fn on_child_handler(listener: &Listener, notice: &Notice) -> NoticeReply {
    // In the kernel's `sigaction`, the flags follow the handler.
    let action_at = notice.arguments[1];
    let mut words = [[0; 8]; 2];
    if action_at == 0
        || notice
            .caller
            .read(action_at, words.as_flattened_mut())
            .is_err()
    {
        return NoticeReply::Proceed;
    }
    let [handler, flags] = words.map(usize::from_ne_bytes);
    let restarting = flags | libc::SA_RESTART as usize;
    if handler > libc::SIG_IGN && flags != restarting {
        let program = fs::read_link(notice.caller.proc("exe")).unwrap_or_default();
        if SHELLS.contains(&base_name(&program)) {
            let _ = listener.write(notice, action_at + 8, &restarting.to_ne_bytes());
        }
    }
    NoticeReply::Proceed
}
