//! The sessions that share one listener, and which of them each mark stands for.

use std::collections::HashMap;

use super::barrier::Barrier;
use super::caller::Thread;
use super::guarded::Guarded;
use super::listener::{Notice, NoticeReply};
use super::session::{SealReport, SealedSession};
use crate::adapters::os::mark::Mark;

/// The findings of a nested session must fit in one reply.
const MOST_PROGRAMS_NAMED: usize = 12;

/// A session is known by the number of the mark that its command got.
pub type SessionId = u32;

/// A session that a process is inside.
#[derive(Clone, Copy, PartialEq)]
struct Membership {
    id: SessionId,
    /// This is false below one of the session's own intercepts.
    is_ruled: bool,
    is_confined: bool,
}

pub struct SealedSessions {
    live: HashMap<SessionId, SealedSession>,
    /// What each mark stands for, with the innermost session first.
    marks: Vec<Vec<Membership>>,
}

impl SealedSessions {
    pub fn new(mut outermost: SealedSession) -> Self {
        outermost.begin_log();
        let membership = Membership {
            id: 0,
            is_ruled: true,
            is_confined: outermost.barrier.is_some(),
        };
        Self {
            live: HashMap::from([(0, outermost)]),
            marks: vec![vec![membership]],
        }
    }

    pub fn mark_of(&self, caller: Thread) -> Mark {
        if self.marks.len() == 1 {
            return Mark::own(0);
        }
        let mark = Mark::of(caller.0).filter(|mark| mark.is_sealed_by_us());
        mark.unwrap_or(Mark::own(0))
    }

    fn memberships(&self, mark: Mark) -> &[Membership] {
        self.marks
            .get(mark.index as usize)
            .unwrap_or(&self.marks[0])
    }

    pub fn enter(&mut self, around: Mark, mut session: SealedSession) -> Mark {
        let id = self.marks.len() as SessionId;
        session.begin_log();
        if let Some(barrier) = &mut session.barrier {
            barrier.is_nested = !self.confining(around).is_empty();
        }
        let mut memberships = vec![Membership {
            id,
            is_ruled: true,
            is_confined: session.barrier.is_some(),
        }];
        memberships.extend(self.memberships(around));
        self.marks.push(memberships);
        self.live.insert(id, session);
        Mark::own(id)
    }

    pub fn leave(&mut self, mark: Mark) -> Option<SealReport> {
        self.live
            .remove(&mark.index)
            .map(SealedSession::into_findings)
    }

    /// The mark that is like this one, except that the rules of one session are lifted.
    pub fn without(&mut self, mark: Mark, id: SessionId) -> Mark {
        let mut memberships = self.memberships(mark).to_vec();
        for membership in &mut memberships {
            membership.is_ruled &= membership.id != id;
        }
        if let Some(known) = self.marks.iter().position(|known| *known == memberships) {
            return Mark::own(known as u32);
        }
        self.marks.push(memberships);
        Mark::own(self.marks.len() as u32 - 1)
    }

    /// The sessions whose rules apply, the innermost first.
    pub fn ruling(&self, mark: Mark) -> impl Iterator<Item = (SessionId, &SealedSession)> {
        let ruled = self
            .memberships(mark)
            .iter()
            .filter(|membership| membership.is_ruled);
        ruled.filter_map(|membership| Some((membership.id, self.live.get(&membership.id)?)))
    }

    /// The innermost session whose rules apply, if it notes what its script does.
    pub fn observer(&mut self, mark: Mark) -> Option<&mut SealedSession> {
        let (id, _) = self.ruling(mark).next()?;
        self.live
            .get_mut(&id)
            .filter(|session| session.rules.observes)
    }

    pub fn get(&self, id: SessionId) -> Option<&SealedSession> {
        self.live.get(&id)
    }

    pub fn get_mut(&mut self, id: SessionId) -> Option<&mut SealedSession> {
        self.live.get_mut(&id)
    }

    /// The sessions whose barriers apply, the innermost first. No intercept lifts a barrier.
    fn confining(&self, mark: Mark) -> Vec<SessionId> {
        let confined = self.memberships(mark).iter().filter(|it| it.is_confined);
        confined.map(|membership| membership.id).collect()
    }

    /// The first answer that one of a mark's barriers gives.
    pub fn ask_barriers(
        &mut self,
        mark: Mark,
        mut ask: impl FnMut(&mut Barrier) -> Option<NoticeReply>,
    ) -> Option<NoticeReply> {
        let mut confining = self.confining(mark).into_iter();
        confining.find_map(|id| ask(self.live.get_mut(&id)?.barrier.as_mut()?))
    }

    pub fn on_guarded(&mut self, notice: &Notice, call: Guarded) -> NoticeReply {
        let mark = self.mark_of(notice.caller);
        if let Guarded::File(call) = call
            && let Some(session) = self.observer(mark)
        {
            session.note_file_call(notice, call);
        }
        for id in self.confining(mark) {
            let session = self.live.get_mut(&id);
            let Some(barrier) = session.and_then(|session| session.barrier.as_mut()) else {
                // The process has outlived its test.
                return NoticeReply::Fail(libc::ENOSYS);
            };
            let is_own = |process: i32| {
                let mark = Mark::of(process).filter(|mark| mark.is_sealed_by_us());
                let memberships = mark.and_then(|mark| self.marks.get(mark.index as usize));
                memberships.is_some_and(|all| all.iter().any(|membership| membership.id == id))
            };
            match barrier.judge(notice, call, &is_own) {
                NoticeReply::Proceed => {}
                answer => return answer,
            }
        }
        NoticeReply::Proceed
    }

    pub fn concern(&self, mark: Mark, name: &str) -> bool {
        self.ruling(mark)
            .any(|(_, session)| session.rules.concerns(name))
    }

    /// Whether one of a mark's sessions has ended, or was killed.
    pub fn is_abandoned(&self, mark: Mark) -> bool {
        let mut sessions = self
            .memberships(mark)
            .iter()
            .map(|membership| self.live.get(&membership.id));
        sessions.any(|session| session.is_none_or(SealedSession::has_lost_its_owner))
    }

    pub fn refuse(&mut self, id: SessionId, reason: String) {
        if let Some(session) = self.live.get_mut(&id) {
            session.log.refused.get_or_insert(reason);
        }
    }

    pub fn note_without_rights(&mut self, mark: Mark, program: &str) {
        for membership in self.memberships(mark).to_vec() {
            if let Some(session) = self.live.get_mut(&membership.id)
                && session.log.without_rights.len() < MOST_PROGRAMS_NAMED
            {
                session.log.without_rights.insert(program.into());
            }
        }
    }
}
