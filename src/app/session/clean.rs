//! Decides which sessions go. Removing one that is in use would let its commands run for real, so a
//! scenario's cleanup never reaches the sessions of another.

use std::time::Duration;

use crate::domain::system::AdapterError;
use crate::domain::text::plural;
use crate::ports::{
    Console, Owner, SessionInfo, SessionName, Sessions, Summary, SweepAction, Swept,
};

#[derive(Clone, Copy)]
pub enum CleanTarget {
    Session(SessionName),
    /// Sessions idle for longer than `ttl`: those of one scenario, or all.
    Expired {
        ttl: Duration,
        scenario: Option<u64>,
        spared: Option<SessionName>,
    },
}

impl CleanTarget {
    /// Whether this is another session of the target's scenario, which the person may have meant.
    pub fn has_sibling(self, session: &Summary) -> bool {
        let is_same_scenario =
            matches!(self, Self::Session(name) if name.scenario == session.name.scenario);
        is_same_scenario && session.owner == Owner::Nobody
    }

    pub fn action_for(self, session: &Summary) -> SweepAction {
        if session.owner == Owner::Alive {
            return SweepAction::Keep;
        }
        let is_due = match self {
            Self::Session(name) if session.name == name => return SweepAction::End,
            Self::Session(_) => false,
            Self::Expired { spared, .. } if spared == Some(session.name) => {
                return SweepAction::Keep;
            }
            Self::Expired { ttl, scenario, .. } => {
                session.idle.is_some_and(|idle| idle > ttl)
                    && scenario.is_none_or(|scenario| session.name.scenario == scenario)
            }
        };
        if is_due || session.owner == Owner::Dead {
            SweepAction::RemoveIfUnused
        } else {
            SweepAction::Keep
        }
    }
}

pub fn clean(
    sessions: &dyn Sessions,
    target: CleanTarget,
    console: &dyn Console,
) -> Result<Swept, AdapterError> {
    let swept = sessions.sweep(&|session| target.action_for(session))?;
    for warning in &swept.warnings {
        console.note(&format!("warning: {warning}"));
    }
    if matches!(target, CleanTarget::Expired { .. })
        && swept.kept.iter().any(|session| session.idle.is_none())
    {
        console.note("warning: a session was last used in the future, so it counts as active");
    }
    if !swept.occupants.is_empty() {
        let names = Vec::from_iter(swept.occupants.iter().cloned()).join(", ");
        console.note(&format!(
            "the session stays until a later clean, since processes are still inside it: {names}"
        ));
    }
    Ok(swept)
}

/// Applies a scenario's own TTL. Failing to tidy up is no reason to fail the work at hand.
pub fn expire(sessions: &dyn Sessions, own: &SessionInfo, console: &dyn Console) {
    let Some(ttl) = own.meta.ttl else { return };
    let name = own.key.name();
    let target = CleanTarget::Expired {
        ttl: ttl.0,
        scenario: Some(name.scenario),
        spared: Some(name),
    };
    match clean(sessions, target, console) {
        Ok(swept) if swept.removed.is_empty() => {}
        Ok(swept) => console.note(&format!(
            "cleaned {}",
            plural(swept.removed.len(), "expired session")
        )),
        Err(error) => console.note(&format!("warning: {error}")),
    }
}
