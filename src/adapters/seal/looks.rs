//! Answers `stat` and `access`, with which a shell looks for a program before it starts one.
//!
//! We make the call ourselves, about the intercept, and hand over the result. That needs no ptrace.

use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use libc::{AT_FDCWD, c_long};

use super::abi::Syscall;
use super::listener::{Notice, NoticeReply};
use super::paths::{absolute, base_name};
use super::tree::Server;
use crate::adapters::os::errno::checked;
use crate::domain::seal::{BehindIntercepts, Ruling};

const STATX_SIZE: usize = 256;
/// A script may look in a loop. The last answer that is kept then repeats.
const MOST_LOOKS_KEPT: usize = 1000;

impl Server {
    /// A look that cannot be read goes on, since it starts nothing.
    pub fn on_look(&mut self, notice: &Notice) -> NoticeReply {
        self.judge_look(notice).unwrap_or(NoticeReply::Proceed)
    }

    fn judge_look(&mut self, notice: &Notice) -> io::Result<NoticeReply> {
        let path_at = match notice.call {
            Syscall::Stat | Syscall::Access => notice.arguments[0],
            _ => notice.arguments[1],
        };
        let given = notice.caller.read_path(path_at)?;
        let mark = self.sessions.mark_of(notice.caller);
        if let Some(answer) = self.sessions.ask_barriers(mark, |it| it.on_look(&given)) {
            return Ok(answer);
        }
        if let Some(session) = self.sessions.observer(mark) {
            session.note_look(&given);
        }
        if !self.sessions.concern(mark, base_name(&given)) {
            return Ok(NoticeReply::Proceed);
        }
        let path = absolute(notice.caller, AT_FDCWD, &given)?;
        let mut rulings = self
            .sessions
            .ruling(mark)
            .map(|(id, it)| (id, it.rules.on_look(&path)));
        let found = rulings.find(|(_, ruling)| *ruling != Ruling::Allow);
        drop(rulings);
        let (session, name) = match found {
            Some((id, Ruling::Intercept(name))) => (self.sessions.get_mut(id), name),
            Some(_) => return Ok(NoticeReply::Fail(libc::ENOENT)),
            None => return Ok(NoticeReply::Proceed),
        };
        let session = session.ok_or(io::ErrorKind::NotFound)?;
        let text = path.to_string_lossy();
        let looks = session.log.looks.entry(text.to_string()).or_default();
        let is_recorded = session.rules.tools == BehindIntercepts::Recorded;
        let is_there = if is_recorded {
            path.exists()
        } else {
            session.rules.looks_installed(&text, looks.len())
        };
        if looks.len() < MOST_LOOKS_KEPT {
            looks.push(is_there);
        }
        if is_recorded {
            return Ok(NoticeReply::Proceed);
        } else if !is_there {
            return Ok(NoticeReply::Fail(libc::ENOENT));
        }
        // With no stand-in left the name must still be tried, so that its refusal is noted.
        let file = session.stand_ins(name).find(|file| file.exists());
        self.describe(notice, &file.unwrap_or("/proc/self/exe".into()))
    }

    fn describe(&self, notice: &Notice, file: &Path) -> io::Result<NoticeReply> {
        let file = CString::new(file.as_os_str().as_bytes())?;
        let (folder, file) = (c_long::from(AT_FDCWD), file.as_ptr());
        let mut result = [0_u8; STATX_SIZE];
        let into = result.as_mut_ptr();
        let (result_at, size) = match notice.call {
            Syscall::Stat => (notice.arguments[1], size_of::<libc::stat>()),
            Syscall::Fstatat => (notice.arguments[2], size_of::<libc::stat>()),
            Syscall::Statx => (notice.arguments[4], STATX_SIZE),
            _ => return Ok(NoticeReply::Return(0)),
        };
        // SAFETY: the path is a C string, and the buffer has room for the result of either call.
        checked(unsafe {
            match notice.call {
                Syscall::Statx => {
                    libc::syscall(libc::SYS_statx, folder, file, 0, notice.arguments[3], into)
                }
                _ => libc::syscall(libc::SYS_newfstatat, folder, file, into, 0),
            }
        })?;
        self.listener.write(notice, result_at, &result[..size])?;
        Ok(NoticeReply::Return(0))
    }
}
