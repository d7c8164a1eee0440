//! Judges the calls that send a signal.

use std::{fs, io};

use super::state::{Barrier, error};
use crate::adapters::os::process_list::list_processes;
use crate::adapters::seal::caller::Thread;
use crate::adapters::seal::guarded::SignalCall;
use crate::adapters::seal::listener::{Notice, NoticeReply};
use crate::domain::isolation::Attempt;

const EVERY_PROCESS: i32 = -1;

fn group_of(process: i32) -> i32 {
    // SAFETY: `getpgid` takes no pointers.
    unsafe { libc::getpgid(process) }
}

fn process_behind(caller: Thread, descriptor: i32) -> io::Result<i32> {
    let details = fs::read_to_string(caller.proc(&format!("fdinfo/{descriptor}")))?;
    let number = details.lines().find_map(|line| line.strip_prefix("Pid:"));
    let number = number.and_then(|number| number.trim().parse().ok());
    number.filter(|pid| *pid > 0).ok_or(error(libc::ESRCH))
}

/// Its numbers then mean other processes than ours do, and all of those are the test's.
fn has_own_numbers(caller: Thread) -> bool {
    fs::read_link(caller.proc("ns/pid")).ok() != fs::read_link("/proc/self/ns/pid").ok()
}

impl Barrier {
    pub(super) fn on_signal_call(
        &mut self,
        notice: &Notice,
        call: SignalCall,
        is_own: &dyn Fn(i32) -> bool,
    ) -> io::Result<NoticeReply> {
        let (caller, first) = (notice.caller, notice.arguments[0] as i32);
        let signal = notice.arguments[call.signal_index()] as i32;
        let target = match call {
            SignalCall::Descriptor => process_behind(caller, first)?,
            _ if first != 0 && has_own_numbers(caller) => return Ok(NoticeReply::Proceed),
            _ => first,
        };
        Ok(match target {
            EVERY_PROCESS => self.refuse(caller, Attempt::Signal("every process".into())),
            0 => self.on_group_signal(caller, group_of(caller.0), signal, is_own),
            ..0 => self.on_group_signal(caller, target.saturating_neg(), signal, is_own),
            _ if is_own(target) => NoticeReply::Proceed,
            _ => match Thread(target).name() {
                Some(name) => {
                    let shown = format!("{name} (process {target})");
                    self.refuse(caller, Attempt::Signal(shown.into()))
                }
                None => NoticeReply::Fail(libc::ESRCH),
            },
        })
    }

    /// A script may share its group with its caller, so `kill 0` reaches only the test's part of that.
    fn on_group_signal(
        &mut self,
        caller: Thread,
        group: i32,
        signal: i32,
        is_own: &dyn Fn(i32) -> bool,
    ) -> NoticeReply {
        let processes = list_processes().into_iter().map(|process| process.pid);
        let members = processes.filter(|&process| group_of(process) == group);
        let (own, others): (Vec<_>, Vec<_>) = members.partition(|&process| is_own(process));
        // One that has just ended is nobody's.
        if !others.iter().any(|&process| group_of(process) == group) {
            return NoticeReply::Proceed;
        }
        if own.is_empty() {
            let shown = format!("the process group {group}");
            return self.refuse(caller, Attempt::Signal(shown.into()));
        }
        for process in own {
            // SAFETY: `kill` takes no pointers.
            unsafe { libc::kill(process, signal) };
        }
        NoticeReply::Return(0)
    }
}
