//! The sessions that share one listener, and which of them each mark stands for.

use std::collections::HashMap;

use super::caller::Caller;
use super::mark::Mark;
use super::session::{Findings, Session};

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
}

pub struct Sessions {
    live: HashMap<SessionId, Session>,
    /// What each mark stands for, with the innermost session first.
    marks: Vec<Vec<Membership>>,
}

impl Sessions {
    pub fn new(outermost: Session) -> Self {
        Self {
            live: HashMap::from([(0, outermost)]),
            marks: vec![vec![Membership {
                id: 0,
                is_ruled: true,
            }]],
        }
    }

    pub fn mark_of(&self, caller: Caller) -> Mark {
        if self.marks.len() == 1 {
            return Mark::default();
        }
        Mark::of(caller)
    }

    fn memberships(&self, mark: Mark) -> &[Membership] {
        self.marks.get(mark.0 as usize).unwrap_or(&self.marks[0])
    }

    pub fn enter(&mut self, around: Mark, session: Session) -> Mark {
        let id = self.marks.len() as SessionId;
        let mut memberships = vec![Membership { id, is_ruled: true }];
        memberships.extend(self.memberships(around));
        self.marks.push(memberships);
        self.live.insert(id, session);
        Mark(id)
    }

    pub fn leave(&mut self, mark: Mark) -> Option<Findings> {
        self.live.remove(&mark.0).map(|session| session.findings)
    }

    /// The mark that is like this one, except that the rules of one session are lifted.
    pub fn without(&mut self, mark: Mark, id: SessionId) -> Mark {
        let mut memberships = self.memberships(mark).to_vec();
        for membership in &mut memberships {
            membership.is_ruled &= membership.id != id;
        }
        if let Some(known) = self.marks.iter().position(|known| *known == memberships) {
            return Mark(known as u32);
        }
        self.marks.push(memberships);
        Mark(self.marks.len() as u32 - 1)
    }

    /// The sessions whose rules apply, the innermost first.
    pub fn ruling(&self, mark: Mark) -> impl Iterator<Item = (SessionId, &Session)> {
        let ruled = self
            .memberships(mark)
            .iter()
            .filter(|membership| membership.is_ruled);
        ruled.filter_map(|membership| Some((membership.id, self.live.get(&membership.id)?)))
    }

    pub fn get(&self, id: SessionId) -> Option<&Session> {
        self.live.get(&id)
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
        sessions.any(|session| session.is_none_or(Session::has_lost_its_owner))
    }

    pub fn refuse(&mut self, id: SessionId, reason: String) {
        if let Some(session) = self.live.get_mut(&id) {
            session.findings.refused.get_or_insert(reason);
        }
    }

    pub fn note_without_rights(&mut self, mark: Mark, program: &str) {
        for membership in self.memberships(mark).to_vec() {
            if let Some(session) = self.live.get_mut(&membership.id)
                && session.findings.without_rights.len() < MOST_PROGRAMS_NAMED
            {
                session.findings.without_rights.insert(program.into());
            }
        }
    }
}
