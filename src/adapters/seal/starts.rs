//! Answers `execve` and `execveat`. A start that cannot be redirected is refused.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use libc::{EFAULT, ENAMETOOLONG, ESRCH};

use super::abi::Syscall;
use super::caller::Thread;
use super::interpreter::interpreter_of;
use super::listener::{Notice, NoticeReply};
use super::paths::{absolute, base_name, behind_descriptor, in_real_folder, link_chain, reachable};
use super::redirect::repeat_with_new_path;
use super::rights::needs_rights;
use super::sessions::SessionId;
use super::tree::{Detour, Server};
use crate::adapters::os::mark::Mark;
use crate::domain::seal::{BehindIntercepts, Ruling};

/// The kernel keeps this much of a program's name.
const NAME_LENGTH: usize = 15;

enum StartAction {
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
        Syscall::Execveat => (notice.arguments[0] as i32, notice.arguments[1]),
        _ => (libc::AT_FDCWD, notice.arguments[0]),
    }
}

impl Server {
    /// Gives `None` if the call has had its answer.
    pub fn on_start(&mut self, notice: &Notice) -> Option<NoticeReply> {
        if let Some(detour) = self.detours.remove(&notice.caller)
            && detour.path_at == target_of(notice).1
        {
            return Some(self.complete(notice, detour));
        }
        self.meant.remove(&notice.caller);
        let mark = self.sessions.mark_of(notice.caller);
        if self.sessions.is_abandoned(mark) {
            return Some(NoticeReply::Fail(libc::ENOSYS));
        }
        self.sessions.ask_barriers(mark, |barrier| {
            barrier.note_start(notice.caller);
            None
        });
        let decision = self.decide(notice, mark);
        let decision = decision.and_then(|decision| self.adopt_if_tool(notice, mark, decision));
        if let Err(error) = self.seal_again(notice.caller, mark) {
            return Some(self.refuse(notice, 0, Path::new("a program"), &error));
        }
        match decision {
            Ok(StartAction::Allow(_) | StartAction::Arrived) => Some(NoticeReply::Proceed),
            Ok(StartAction::Hide) => Some(NoticeReply::Fail(libc::ENOENT)),
            Ok(StartAction::Redirect(session, meant)) => {
                match self.redirect(notice, session, &meant) {
                    Ok(()) => None,
                    Err(error) => Some(self.refuse(notice, session, &meant, &error)),
                }
            }
            Ok(StartAction::Interpreted(session, meant)) => {
                let cause = io::Error::other(
                    "a script names it on its #! line; start it through /usr/bin/env, or add it to meta.seal_except",
                );
                Some(self.refuse(notice, session, &meant, &cause))
            }
            Err(error) => Some(self.on_unread_start(notice.caller, &error)),
        }
    }

    fn decide(&self, notice: &Notice, mark: Mark) -> io::Result<StartAction> {
        let (folder, path_at) = target_of(notice);
        let given = notice.caller.read_path(path_at)?;
        let decision = self.judge(notice.caller, mark, folder, &given)?;
        if let StartAction::Allow(file) = &decision
            && let Some(interpreter) = interpreter_of(file)
        {
            match self.judge(notice.caller, mark, libc::AT_FDCWD, &interpreter)? {
                StartAction::Redirect(session, meant) => {
                    return Ok(StartAction::Interpreted(session, meant));
                }
                StartAction::Hide => return Ok(StartAction::Hide),
                _ => {}
            }
        }
        Ok(decision)
    }

    fn judge(
        &self,
        caller: Thread,
        mark: Mark,
        folder: i32,
        given: &Path,
    ) -> io::Result<StartAction> {
        let file = reachable(caller, folder, given);
        let opened = behind_descriptor(&file);
        if !self
            .sessions
            .concern(mark, base_name(opened.as_deref().unwrap_or(given)))
        {
            return Ok(StartAction::Allow(file));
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
                    return Ok(StartAction::Arrived);
                }
                let chain = link_chain(&path);
                if session.holds_any(&chain) || session.yields_to(&chain[0]) {
                    return Ok(StartAction::Arrived);
                }
            }
            if session.rules.is_excepted(&in_real_folder(&path)) {
                continue;
            }
            return Ok(match name {
                Some(_) => StartAction::Redirect(id, path),
                None => StartAction::Hide,
            });
        }
        Ok(StartAction::Allow(file))
    }

    /// An intercept that becomes its tool is only watching it, so what that tool starts is sealed again.
    fn seal_again(&mut self, caller: Thread, mark: Mark) -> io::Result<()> {
        match self.released.remove(&caller) {
            Some((before, after)) if after == mark => before.put_on(caller.0),
            // An intercept that has ended may have left its id to another process.
            _ => Ok(()),
        }
    }

    /// A recording makes a tool of a program that it could not know of, or that needs rights, which a
    /// recorded tool has since it runs outside the seal.
    fn adopt_if_tool(
        &mut self,
        notice: &Notice,
        mark: Mark,
        decision: StartAction,
    ) -> io::Result<StartAction> {
        let StartAction::Allow(file) = &decision else {
            return Ok(decision);
        };
        let innermost = self.sessions.ruling(mark).next().map(|(id, _)| id);
        if let Some(id) = innermost
            && let Some(session) = self.sessions.get_mut(id)
            && session.rules.tools != BehindIntercepts::Replayed
        {
            let path = absolute(notice.caller, libc::AT_FDCWD, file)?;
            if !file.is_file() {
                session.note_look(&path);
            } else if session.rules.adopts(&path, &session.facts_of(&path))
                && session.adopt(base_name(&path)).is_ok()
            {
                return Ok(StartAction::Redirect(id, path));
            } else {
                session.note_start(&path);
            }
        }
        if needs_rights(file) {
            let shown = in_real_folder(file);
            self.sessions
                .note_without_rights(mark, &shown.to_string_lossy());
        }
        Ok(decision)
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
                process: Thread(identity.process),
                meant: meant.into(),
                stand_in,
                path_at,
            };
            self.detours.insert(notice.caller, detour);
        }
        Ok(())
    }

    /// The path is written only now, since a signal handler may have used that part of the stack meanwhile.
    fn complete(&mut self, notice: &Notice, detour: Detour) -> NoticeReply {
        let path = [detour.stand_in.as_os_str().as_bytes(), b"\0"].concat();
        if let Err(error) = self.listener.write(notice, detour.path_at, &path) {
            return self.refuse(notice, detour.session, &detour.meant, &error);
        }
        self.meant.insert(detour.process, detour.meant);
        NoticeReply::Proceed
    }

    fn refuse(
        &mut self,
        notice: &Notice,
        session: SessionId,
        meant: &Path,
        cause: &io::Error,
    ) -> NoticeReply {
        // A caller that was killed meanwhile has made no call.
        if self.listener.is_waiting(notice) {
            let reason = format!("the seal refused to start {}: {cause}", meant.display());
            self.sessions.refuse(session, reason);
        }
        NoticeReply::Fail(libc::EPERM)
    }

    /// A process that has changed user, or hidden its memory, may start what it likes. Its name is
    /// readable, and shows at its next call what that was.
    fn on_unread_start(&mut self, caller: Thread, cause: &io::Error) -> NoticeReply {
        // The kernel would have failed the call for the same reason.
        if let Some(code @ (EFAULT | ENAMETOOLONG | ESRCH)) = cause.raw_os_error() {
            return NoticeReply::Fail(code);
        }
        if let (Ok(identity), Some(name)) = (caller.identity(), caller.name()) {
            self.unread_starts.insert(Thread(identity.process), name);
        }
        NoticeReply::Proceed
    }

    /// Stops an intercepted tool that was started unread, before its first call takes effect.
    pub fn stops_unread_start(&mut self, caller: Thread) -> bool {
        let Some(starter) = self.unread_starts.remove(&caller) else {
            return false;
        };
        let Some(name) = caller.name().filter(|name| *name != starter) else {
            return false;
        };
        let program = [fs::read_link(caller.proc("exe")).unwrap_or_default()];
        let has_name =
            |command: &String| command.bytes().take(NAME_LENGTH).eq(name.iter().copied());
        let mut ruling = self.sessions.ruling(self.sessions.mark_of(caller));
        let found = ruling.find(|(_, session)| session.rules.intercepted.iter().any(has_name));
        drop(ruling);
        let Some((id, session)) = found.filter(|(_, session)| !session.holds_any(&program)) else {
            return false;
        };
        let is_replay = session.rules.tools == BehindIntercepts::Replayed;
        if is_replay {
            // SAFETY: `kill` takes no pointers, and the process is waiting for our answer.
            unsafe { libc::kill(caller.0, libc::SIGKILL) };
        }
        let reason = format!(
            "the seal could not intercept {name}, since {starter}, which started it, has changed user or hides its memory; \
             intercept {starter}, or use --seal off, under which a call by path runs the real {name}"
        );
        self.sessions.refuse(id, reason);
        is_replay
    }
}
