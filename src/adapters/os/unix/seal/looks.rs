//! Answers `stat` and `access`, with which a shell looks for a program before it starts one.
//!
//! We make the call ourselves, about the intercept, and hand over the result. That needs no ptrace.

use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use libc::{AT_FDCWD, c_long};

use super::abi::Call;
use super::checked;
use super::listener::{Answer, Notice};
use super::paths::{absolute, base_name};
use super::server::Server;
use crate::domain::seal::Ruling;

const STATX_SIZE: usize = 256;

impl Server {
    /// A look that cannot be read goes on, since it starts nothing.
    pub fn on_look(&self, notice: &Notice) -> Answer {
        self.judge_look(notice).unwrap_or(Answer::Proceed)
    }

    fn judge_look(&self, notice: &Notice) -> io::Result<Answer> {
        let path_at = match notice.call {
            Call::Stat | Call::Access => notice.arguments[0],
            _ => notice.arguments[1],
        };
        let given = notice.caller.read_path(path_at)?;
        let mark = self.sessions.mark_of(notice.caller);
        if !self.sessions.concern(mark, base_name(&given)) {
            return Ok(Answer::Proceed);
        }
        let path = absolute(notice.caller, AT_FDCWD, &given)?;
        for (_, session) in self.sessions.ruling(mark) {
            match session.rules.on_look(&path) {
                Ruling::Allow => {}
                Ruling::Hide => return Ok(Answer::Fail(libc::ENOENT)),
                Ruling::Intercept(name) => {
                    // With no stand-in left the name must still be tried, so that its refusal is noted.
                    let file = session.stand_ins(name).find(|file| file.exists());
                    return self.describe(notice, &file.unwrap_or("/proc/self/exe".into()));
                }
            }
        }
        Ok(Answer::Proceed)
    }

    fn describe(&self, notice: &Notice, file: &Path) -> io::Result<Answer> {
        let file = CString::new(file.as_os_str().as_bytes())?;
        let (folder, file) = (c_long::from(AT_FDCWD), file.as_ptr());
        let mut result = [0_u8; STATX_SIZE];
        let into = result.as_mut_ptr();
        let (result_at, size) = match notice.call {
            Call::Stat => (notice.arguments[1], size_of::<libc::stat>()),
            Call::Fstatat => (notice.arguments[2], size_of::<libc::stat>()),
            Call::Statx => (notice.arguments[4], STATX_SIZE),
            _ => return Ok(Answer::Return(0)),
        };
        // SAFETY: the path is a C string, and the buffer has room for the result of either call.
        checked(unsafe {
            match notice.call {
                Call::Statx => {
                    libc::syscall(libc::SYS_statx, folder, file, 0, notice.arguments[3], into)
                }
                _ => libc::syscall(libc::SYS_newfstatat, folder, file, into, 0),
            }
        })?;
        self.listener.write(notice, result_at, &result[..size])?;
        Ok(Answer::Return(0))
    }
}
