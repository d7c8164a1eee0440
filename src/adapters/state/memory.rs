//! Sessions in memory, for replaying inside one process.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::domain::replay::{Entry, EntryId, MemoryPlan, MemoryProgress, Plan};
use crate::domain::scenario::ClockProgress;
use crate::domain::system::AdapterError;
use crate::domain::validation::ValidScenario;
use crate::ports::{OpenSession, SessionInfo, StateStore, Transaction};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
struct Contents {
    entries: Vec<Entry>,
    progress: MemoryProgress,
}

/// Its clones share one journal.
#[derive(Clone, Default)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

impl StateStore for MemoryStore {
    fn transact(&self, decide: Transaction) -> Result<Option<EntryId>, AdapterError> {
        let mut contents = lock(&self.0);
        let Some(entry) = decide(&contents.progress) else {
            return Ok(None);
        };
        let id = contents.entries.len() as EntryId;
        contents.progress.apply(&entry);
        contents.entries.push(entry);
        Ok(Some(id))
    }

    fn journal(&self) -> Result<Vec<(EntryId, Entry)>, AdapterError> {
        Ok((0..).zip(lock(&self.0).entries.clone()).collect())
    }
}

/// Its clones are the same session.
#[derive(Clone)]
pub struct MemorySession {
    info: SessionInfo,
    plan: Arc<MemoryPlan>,
    store: MemoryStore,
    lost: Arc<OnceLock<String>>,
    clock: Arc<Mutex<ClockProgress>>,
}

impl MemorySession {
    /// Whether a clone of this session is alive.
    #[cfg(test)]
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.plan) > 1
    }

    pub fn new(info: SessionInfo, scenario: &ValidScenario) -> Self {
        Self {
            info,
            plan: Arc::new(MemoryPlan::of(scenario)),
            store: MemoryStore::default(),
            lost: Arc::default(),
            clock: Arc::default(),
        }
    }
}

impl OpenSession for MemorySession {
    fn info(&self) -> &SessionInfo {
        &self.info
    }

    fn plan(&self) -> &dyn Plan {
        &*self.plan
    }

    fn state(&self) -> &dyn StateStore {
        &self.store
    }

    fn update_clock(&self, change: &mut dyn FnMut(&mut ClockProgress)) -> Result<(), AdapterError> {
        change(&mut *self.clock.lock().map_err(AdapterError::new)?);
        Ok(())
    }

    /// There is no such folder, so the session's id stands in for it.
    fn intercepts(&self) -> PathBuf {
        self.info.key.id.clone().into()
    }

    fn guard(&self) -> Option<PathBuf> {
        None
    }

    fn note_lost_call(&self, reason: &str) {
        self.lost.get_or_init(|| reason.into());
    }

    fn lost_call(&self) -> Option<String> {
        self.lost.get().cloned()
    }
}
