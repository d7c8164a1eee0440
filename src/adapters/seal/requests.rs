//! The listener's side of the channel.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::caller::Thread;
use super::channel::ChannelRequest;
use super::listener::{Notice, NoticeReply};
use super::paths::{absolute, link_chain};
use super::tree::Server;

const LONGEST_REQUEST: u64 = 1 << 26;

impl Server {
    pub fn on_request(&mut self, notice: &Notice) -> NoticeReply {
        match self.exchange(notice) {
            Ok(length) => NoticeReply::Return(length as i64),
            Err(error) => NoticeReply::Fail(error.raw_os_error().unwrap_or(libc::EPROTO)),
        }
    }

    fn exchange(&mut self, notice: &Notice) -> io::Result<usize> {
        let [.., request_at, length, reply_at] = notice.arguments;
        let mut request = vec![0; length.min(LONGEST_REQUEST) as usize];
        notice.caller.read(request_at, &mut request)?;
        let request: ChannelRequest = serde_json::from_slice(&request)?;
        let room = request.reply_room();
        let reply = self.reply(notice.caller, request)?;
        if reply.len() > room {
            return Err(io::Error::from_raw_os_error(libc::EMSGSIZE));
        }
        self.listener.write(notice, reply_at, &reply)?;
        Ok(reply.len())
    }

    fn reply(&mut self, caller: Thread, request: ChannelRequest) -> io::Result<Vec<u8>> {
        Ok(match request {
            ChannelRequest::Hello => serde_json::to_vec(&()),
            ChannelRequest::Enter(mut session) => {
                let owner = Pid::from_raw(caller.identity()?.process);
                session.owner = owner.and_then(|pid| pidfd_open(pid, PidfdFlags::empty()).ok());
                let around = self.sessions.mark_of(caller);
                serde_json::to_vec(&self.sessions.enter(around, *session))
            }
            ChannelRequest::Leave(mark) => {
                let findings = self.sessions.leave(mark).ok_or(io::ErrorKind::NotFound)?;
                serde_json::to_vec(&findings)
            }
            ChannelRequest::RunTool(started_as) => {
                serde_json::to_vec(&self.release(caller, started_as.as_ref())?)
            }
        }?)
    }

    /// Lifts the rules of an intercept's own session from it, and gives the path that its caller meant.
    fn release(&mut self, caller: Thread, started_as: &Path) -> io::Result<Option<OsString>> {
        let mark = self.sessions.mark_of(caller);
        let chain = link_chain(&absolute(caller, libc::AT_FDCWD, started_as)?);
        let own = self
            .sessions
            .ruling(mark)
            .find(|(_, session)| session.holds_any(&chain));
        let Some((id, _)) = own else {
            return Ok(None);
        };
        let process = caller.identity()?.process;
        let lifted = self.sessions.without(mark, id);
        if let Err(error) = lifted.put_on(process) {
            self.sessions.refuse(
                id,
                format!("the seal could not let a real tool run: {error}"),
            );
            // Its tool would be turned back to the intercept, again and again.
            // SAFETY: `kill` takes no pointers, and the process is waiting for our answer.
            unsafe { libc::kill(process, libc::SIGKILL) };
            return Err(error);
        }
        self.released.insert(Thread(process), (mark, lifted));
        Ok(self.meant.remove(&Thread(process)).map(OsString::from))
    }
}
