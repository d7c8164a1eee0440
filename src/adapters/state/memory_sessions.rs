//! A state folder in memory, for testing use cases.

use std::sync::Mutex;
use std::time::Duration;

use super::memory::MemorySession;
use crate::adapters::files::backups::BackupFolder;
use crate::domain::system::AdapterError;
use crate::ports::{
    Backups, NewSession, OpenSession, Owner, SessionKey, Sessions, Summary, SweepAction, Swept,
};

struct Held {
    session: MemorySession,
    owned: bool,
}

/// Every session in it has been idle for an hour. An owner lives while its session is open.
#[derive(Default)]
pub struct MemorySessions(Mutex<Vec<Held>>);

impl Sessions for MemorySessions {
    fn open(&self, key: &SessionKey) -> Result<Option<Box<dyn OpenSession>>, AdapterError> {
        for Held { session, .. } in self.0.lock().unwrap().iter() {
            if session.info().key.name() == key.name() {
                return Ok(Some(Box::new(session.clone())));
            }
        }
        Ok(None)
    }

    fn open_or_create(&self, new: NewSession) -> Result<Box<dyn OpenSession>, AdapterError> {
        if let Some(existing) = self.open(&new.info.key)? {
            return Ok(existing);
        }
        let session = MemorySession::new(new.info, new.scenario);
        (new.install)(&session.intercepts())?;
        self.0.lock().unwrap().push(Held {
            session: session.clone(),
            owned: new.owned,
        });
        Ok(Box::new(session))
    }

    fn remove(&self, key: &SessionKey) -> Result<(), AdapterError> {
        self.0
            .lock()
            .unwrap()
            .retain(|held| held.session.info().key.name() != key.name());
        Ok(())
    }

    fn backups(&self) -> Box<dyn Backups> {
        Box::new(BackupFolder::new())
    }

    fn sweep(&self, action_for: &dyn Fn(&Summary) -> SweepAction) -> Result<Swept, AdapterError> {
        let mut swept = Swept::default();
        self.0.lock().unwrap().retain(|Held { session, owned }| {
            let owner = match (owned, session.is_shared()) {
                (false, _) => Owner::Nobody,
                (true, true) => Owner::Alive,
                (true, false) => Owner::Dead,
            };
            let summary = Summary {
                name: session.info().key.name(),
                owner,
                idle: Some(Duration::from_secs(3600)),
            };
            let is_doomed = action_for(&summary) != SweepAction::Keep;
            if is_doomed {
                swept.removed.push(summary);
            } else {
                swept.kept.push(summary);
            }
            !is_doomed
        });
        Ok(swept)
    }
}
