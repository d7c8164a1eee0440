//! The thread that answers every filtered call of a process tree.

use std::collections::HashMap;
use std::os::unix::net::UnixStream;

use super::abi::Syscall;
use super::channel::CHANNEL;
use super::handover;
use super::listener::{Listener, Notice, NoticeReply};
use super::restart::on_child_handler;
use super::session::{SealReport, SealedSession};
use super::sessions::SealedSessions;
use super::tree::Server;
use crate::adapters::os::mark::Mark;

/// Takes the listener from the socket, and serves until the socket is shut.
pub fn serve(socket: &UnixStream, session: SealedSession) -> SealReport {
    let Some(listener) = handover::receive(socket) else {
        return SealReport::default();
    };
    let mut server = Server {
        listener: Listener::new(listener),
        sessions: SealedSessions::new(session),
        detours: HashMap::new(),
        meant: HashMap::new(),
        released: HashMap::new(),
        unread_starts: HashMap::new(),
    };
    loop {
        match server.listener.next(socket) {
            Ok(Some(notice)) => server.handle(&notice),
            Ok(None) => break,
            Err(error) => {
                server
                    .sessions
                    .refuse(0, format!("the seal stopped answering: {error}"));
                break;
            }
        }
    }
    server.sessions.leave(Mark::own(0)).unwrap_or_default()
}

impl Server {
    fn handle(&mut self, notice: &Notice) {
        if self.stops_unread_start(notice.caller) {
            return self.listener.answer(notice, NoticeReply::Fail(libc::EPERM));
        }
        let answer = match notice.call {
            Syscall::Guarded(call) => Some(self.sessions.on_guarded(notice, call)),
            Syscall::Execve | Syscall::Execveat => self.on_start(notice),
            Syscall::Faccessat if notice.arguments[0] as i32 == CHANNEL => {
                Some(self.on_request(notice))
            }
            Syscall::Sigaction => Some(on_child_handler(&self.listener, notice)),
            Syscall::Stat
            | Syscall::Access
            | Syscall::Fstatat
            | Syscall::Statx
            | Syscall::Faccessat => Some(self.on_look(notice)),
        };
        if let Some(answer) = answer {
            self.listener.answer(notice, answer);
        }
    }
}
