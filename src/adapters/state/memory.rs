//! Sessions in memory, for testing use cases.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::Result;

use crate::domain::replay::{Entry, EntryId, MemoryPlan, MemoryProgress, Plan};
use crate::ports::{
    NewSession, OpenSession, Owner, SessionInfo, SessionKey, Sessions, StateStore, Summary, Swept,
    Transaction,
};

#[derive(Default)]
pub struct MemoryStore(Mutex<(Vec<Entry>, MemoryProgress)>);

impl StateStore for MemoryStore {
    fn transact(&self, decide: Transaction) -> Result<Option<EntryId>> {
        let (entries, progress) = &mut *self.0.lock().unwrap();
        let Some(entry) = decide(progress)? else {
            return Ok(None);
        };
        progress.apply(&entry);
        entries.push(entry);
        Ok(Some(entries.len() as u64 - 1))
    }

    fn journal(&self) -> Result<Vec<(EntryId, Entry)>> {
        Ok((0..).zip(self.0.lock().unwrap().0.clone()).collect())
    }
}

pub struct MemorySession {
    info: SessionInfo,
    plan: MemoryPlan,
    store: MemoryStore,
    owned: bool,
    lost: OnceLock<String>,
}

impl OpenSession for Arc<MemorySession> {
    fn info(&self) -> &SessionInfo {
        &self.info
    }

    fn plan(&self) -> &dyn Plan {
        &self.plan
    }

    fn state(&self) -> &dyn StateStore {
        &self.store
    }

    fn intercepts(&self) -> PathBuf {
        self.info.key.id.clone().into()
    }

    fn note_lost_call(&self, reason: &str) {
        self.lost.get_or_init(|| reason.into());
    }

    fn lost_call(&self) -> Option<String> {
        self.lost.get().cloned()
    }
}

/// Every session in it has been idle for an hour.
#[derive(Default)]
pub struct MemorySessions(RefCell<Vec<Arc<MemorySession>>>);

impl Sessions for MemorySessions {
    fn open(&self, key: &SessionKey) -> Result<Option<Box<dyn OpenSession>>> {
        Ok(self
            .0
            .borrow()
            .iter()
            .find(|session| session.info.key.name() == key.name())
            .map(|found| Box::new(found.clone()) as _))
    }

    fn open_or_create(&self, new: NewSession) -> Result<Box<dyn OpenSession>> {
        if let Some(existing) = self.open(&new.info.key)? {
            return Ok(existing);
        }
        let plan = MemoryPlan::of(new.scenario);
        let session = Arc::new(MemorySession {
            info: new.info,
            plan,
            store: MemoryStore::default(),
            owned: new.owned,
            lost: OnceLock::new(),
        });
        (new.install)(&session.intercepts())?;
        self.0.borrow_mut().push(session.clone());
        Ok(Box::new(session))
    }

    fn remove(&self, key: &SessionKey) -> Result<()> {
        self.sweep(&|session| session.name == key.name()).map(drop)
    }

    fn sweep(&self, doomed: &dyn Fn(&Summary) -> bool) -> Result<Swept> {
        let mut swept = Swept::default();
        self.0.borrow_mut().retain(|session| {
            let owner = if session.owned {
                Owner::Alive
            } else {
                Owner::Nobody
            };
            let summary = Summary {
                name: session.info.key.name(),
                owner,
                idle: Some(Duration::from_secs(3600)),
            };
            let kept = !doomed(&summary);
            if kept {
                &mut swept.kept
            } else {
                &mut swept.removed
            }
            .push(summary);
            kept
        });
        Ok(swept)
    }
}
