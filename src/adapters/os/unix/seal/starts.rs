//! Answers `execve` and `execveat`. A start that cannot be judged or redirected is refused.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use libc::{EFAULT, ENAMETOOLONG, ESRCH};

use super::abi::Call;
use super::caller::Caller;
use super::interpreter::interpreter_of;
use super::listener::{Answer, Notice};
use super::mark::Mark;
use super::paths::{absolute, base_name, behind_descriptor, in_real_folder, link_chain, reachable};
use super::redirect::repeat_with_new_path;
use super::server::Server;
use super::sessions::SessionId;
use crate::domain::seal::Ruling;

/// A start that is being turned to a stand-in.
pub struct Detour {
    session: SessionId,
    process: Caller,
    meant: PathBuf,
    stand_in: PathBuf,
    /// The repeated call will look for its path here.
    path_at: u64,
}

enum Decision {
    /// The file at this path may run.
    Allow(PathBuf),
    /// The path already leads to a stand-in.
    Arrived,
    Hide,
    Redirect(SessionId, PathBuf),
    /// The file is a script, and this interpreter of it is intercepted.
    Interpreted(SessionId, PathBuf),
}

/// The descriptor of the folder, and the address of the path.
fn target_of(notice: &Notice) -> (i32, u64) {
    match notice.call {
        Call::Execveat => (notice.arguments[0] as i32, notice.arguments[1]),
        _ => (libc::AT_FDCWD, notice.arguments[0]),
    }
}

impl Server {
    /// Gives `None` if the call has had its answer.
    pub fn on_start(&mut self, notice: &Notice) -> Option<Answer> {
        if let Some(detour) = self.detours.remove(&notice.caller)
            && detour.path_at == target_of(notice).1
        {
            return Some(self.complete(notice, detour));
        }
        self.meant.remove(&notice.caller);
        let mark = self.sessions.mark_of(notice.caller);
        if self.sessions.is_abandoned(mark) {
            return Some(Answer::Fail(libc::ENOSYS));
        }
        let decision = self.decide(notice, mark);
        if let Err(error) = self.seal_again(notice.caller, mark) {
            return Some(self.refuse_unjudged(notice, mark, &error));
        }
        match decision {
            Ok(Decision::Allow(file)) => {
                self.note_rights(mark, &file);
                Some(Answer::Proceed)
            }
            Ok(Decision::Arrived) => Some(Answer::Proceed),
            Ok(Decision::Hide) => Some(Answer::Fail(libc::ENOENT)),
            Ok(Decision::Redirect(session, meant)) => {
                match self.redirect(notice, session, &meant) {
                    Ok(()) => None,
                    Err(error) => Some(self.refuse(notice, session, &meant, &error)),
                }
            }
            Ok(Decision::Interpreted(session, meant)) => {
                let cause = io::Error::other(
                    "a script names it on its #! line; start it through /usr/bin/env, or add it to meta.seal_except",
                );
                Some(self.refuse(notice, session, &meant, &cause))
            }
            Err(error) => Some(self.refuse_unjudged(notice, mark, &error)),
        }
    }

    fn decide(&self, notice: &Notice, mark: Mark) -> io::Result<Decision> {
        let (folder, path_at) = target_of(notice);
        let given = notice.caller.read_path(path_at)?;
        let decision = self.judge(notice.caller, mark, folder, &given)?;
        if let Decision::Allow(file) = &decision
            && let Some(interpreter) = interpreter_of(file)
        {
            match self.judge(notice.caller, mark, libc::AT_FDCWD, &interpreter)? {
                Decision::Redirect(session, meant) => {
                    return Ok(Decision::Interpreted(session, meant));
                }
                Decision::Hide => return Ok(Decision::Hide),
                _ => {}
            }
        }
        Ok(decision)
    }

    fn judge(&self, caller: Caller, mark: Mark, folder: i32, given: &Path) -> io::Result<Decision> {
        let file = reachable(caller, folder, given);
        let opened = behind_descriptor(&file);
        if !self
            .sessions
            .concern(mark, base_name(opened.as_deref().unwrap_or(given)))
        {
            return Ok(Decision::Allow(file));
        }
        // An intercept finds its session by the path that started it, which a descriptor does not give.
        let shows_its_path = opened.is_none() && (folder == libc::AT_FDCWD || given.is_absolute());
        let path = match opened {
            Some(path) => path,
            None => absolute(caller, folder, given)?,
        };
        let may_have_arrived = shows_its_path && file.exists();
        for (id, session) in self.sessions.ruling(mark) {
            let name = match session.rules.on_start(&path) {
                Ruling::Allow => continue,
                Ruling::Hide => None,
                Ruling::Intercept(name) => Some(name),
            };
            if may_have_arrived {
                let is_by_name =
                    name.is_some_and(|name| session.stand_ins(name).any(|own| own == path));
                if is_by_name {
                    return Ok(Decision::Arrived);
                }
                let chain = link_chain(&path);
                if session.holds_any(&chain) || session.yields_to(&chain[0]) {
                    return Ok(Decision::Arrived);
                }
            }
            if session.rules.is_excepted(&in_real_folder(&path)) {
                continue;
            }
            return Ok(match name {
                Some(_) => Decision::Redirect(id, path),
                None => Decision::Hide,
            });
        }
        Ok(Decision::Allow(file))
    }

    /// An intercept that becomes its tool is only watching it, so what that tool starts is sealed again.
    fn seal_again(&mut self, caller: Caller, mark: Mark) -> io::Result<()> {
        match self.released.remove(&caller) {
            Some((before, after)) if after == mark => before.put_on(caller.0),
            // An intercept that has ended may have left its id to another process.
            _ => Ok(()),
        }
    }

    fn note_rights(&mut self, mark: Mark, file: &Path) {
        if fs::metadata(file).is_ok_and(|file| file.is_file() && file.mode() & libc::S_ISUID != 0) {
            self.sessions
                .note_without_rights(mark, &in_real_folder(file).to_string_lossy());
        }
    }

    fn redirect(&mut self, notice: &Notice, session: SessionId, meant: &Path) -> io::Result<()> {
        if !notice.is_native {
            return Err(io::Error::other("its caller is a 32-bit program"));
        }
        let identity = notice.caller.identity()?;
        let stand_in = self
            .sessions
            .get(session)
            .and_then(|session| {
                session.stand_in_for(notice.caller, identity.user, base_name(meant))
            })
            .ok_or_else(|| io::Error::other("its caller cannot reach the intercept"))?;
        let room = stand_in.as_os_str().len() + 1;
        if let Some(path_at) = repeat_with_new_path(&self.listener, notice, room)? {
            let detour = Detour {
                session,
                process: Caller(identity.process),
                meant: meant.into(),
                stand_in,
                path_at,
            };
            self.detours.insert(notice.caller, detour);
        }
        Ok(())
    }

    /// The path is written only now, since a signal handler may have used that part of the stack meanwhile.
    fn complete(&mut self, notice: &Notice, detour: Detour) -> Answer {
        let path = [detour.stand_in.as_os_str().as_bytes(), b"\0"].concat();
        if let Err(error) = self.listener.write(notice, detour.path_at, &path) {
            return self.refuse(notice, detour.session, &detour.meant, &error);
        }
        self.meant.insert(detour.process, detour.meant);
        Answer::Proceed
    }

    fn refuse(
        &mut self,
        notice: &Notice,
        session: SessionId,
        meant: &Path,
        cause: &io::Error,
    ) -> Answer {
        // A caller that was killed meanwhile has made no call.
        if self.listener.is_waiting(notice) {
            let reason = format!("the seal refused to start {}: {cause}", meant.display());
            self.sessions.refuse(session, reason);
        }
        Answer::Fail(libc::EPERM)
    }

    fn refuse_unjudged(&mut self, notice: &Notice, mark: Mark, cause: &io::Error) -> Answer {
        let Some((session, _)) = self.sessions.ruling(mark).next() else {
            return Answer::Proceed;
        };
        match cause.raw_os_error() {
            // The kernel would have failed the call for the same reason.
            Some(code @ (EFAULT | ENAMETOOLONG | ESRCH)) => Answer::Fail(code),
            _ => {
                let cause = io::Error::other(format!("its caller cannot be inspected: {cause}"));
                self.refuse(notice, session, Path::new("a program"), &cause)
            }
        }
    }
}
