//! The thread that answers every filtered call of a process tree.

use std::collections::HashMap;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use super::abi::Call;
use super::caller::Caller;
use super::channel::CHANNEL;
use super::handover;
use super::listener::{Listener, Notice};
use super::mark::Mark;
use super::restart::on_child_handler;
use super::session::{Findings, Session};
use super::sessions::Sessions;
use super::starts::Detour;

pub struct Server {
    pub listener: Listener,
    pub sessions: Sessions,
    /// The threads that are about to repeat a start, with another path.
    pub detours: HashMap<Caller, Detour>,
    /// For each redirected process, the path that its caller meant.
    pub meant: HashMap<Caller, PathBuf>,
    /// For each intercept that runs a real tool, its marks before and after.
    pub released: HashMap<Caller, (Mark, Mark)>,
}

/// Takes the listener from the socket, and serves until the socket is shut.
pub fn serve(socket: &UnixStream, session: Session) -> Findings {
    let Some(listener) = handover::receive(socket) else {
        return Findings::default();
    };
    let mut server = Server {
        listener: Listener::new(listener),
        sessions: Sessions::new(session),
        detours: HashMap::new(),
        meant: HashMap::new(),
        released: HashMap::new(),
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
    server.sessions.leave(Mark::default()).unwrap_or_default()
}

impl Server {
    fn handle(&mut self, notice: &Notice) {
        let answer = match notice.call {
            Call::Execve | Call::Execveat => self.on_start(notice),
            Call::Faccessat if notice.arguments[0] as i32 == CHANNEL => {
                Some(self.on_request(notice))
            }
            Call::Sigaction => Some(on_child_handler(&self.listener, notice)),
            Call::Stat | Call::Access | Call::Fstatat | Call::Statx | Call::Faccessat => {
                Some(self.on_look(notice))
            }
        };
        if let Some(answer) = answer {
            self.listener.answer(notice, answer);
        }
    }
}
