//! One session on disk: a snapshot, and the store that the snapshot names.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::file::FileStore;
use super::folder::Folder;
use super::snapshot::{self, Snapshot};
use super::sqlite::SqliteStore;
use crate::domain::replay::{Counter, Plan};
use crate::ports::{Backend, NewSession, OpenSession, SessionInfo, StateStore};

pub struct DiskSession {
    folder: Folder,
    info: SessionInfo,
    snapshot: Snapshot,
    store: Box<dyn StateStore>,
    _owner: Option<fd_lock::RwLock<File>>,
}

impl DiskSession {
    pub(super) fn create(folder: &Folder, new: &NewSession) -> Result<()> {
        snapshot::write(folder.create_file(snapshot::FILE)?, &new.info, new.scenario)?;
        let counters = new.scenario.steps().len() as u64 * u64::from(Counter::PER_STEP);
        match new.info.backend {
            Backend::File => {
                FileStore::create(folder, counters, new.scenario.most_captures() as u64)
            }
            Backend::Sqlite => SqliteStore::create(folder),
        }
    }

    pub fn open(folder: Folder) -> Result<Self> {
        let path = folder.path.join(snapshot::FILE);
        let opened = File::open(&path)
            .map_err(Into::into)
            .and_then(Snapshot::open);
        let (snapshot, info) =
            opened.with_context(|| format!("cannot read the session state {}", path.display()))?;
        let store: Box<dyn StateStore> = match info.backend {
            Backend::File => Box::new(FileStore(folder.clone())),
            Backend::Sqlite => Box::new(SqliteStore(folder.clone())),
        };
        Ok(Self {
            folder,
            info,
            snapshot,
            store,
            _owner: None,
        })
    }

    /// For a call that could not even open its session.
    pub fn note_lost_call_in(folder: &Folder, reason: &str) {
        folder.note_lost_call(reason, snapshot::FILE);
    }

    pub(super) fn owned_by(self, owner: Option<fd_lock::RwLock<File>>) -> Self {
        Self {
            _owner: owner,
            ..self
        }
    }
}

impl OpenSession for DiskSession {
    fn info(&self) -> &SessionInfo {
        &self.info
    }

    fn plan(&self) -> &dyn Plan {
        &self.snapshot
    }

    fn state(&self) -> &dyn StateStore {
        &*self.store
    }

    fn intercepts(&self) -> PathBuf {
        self.folder.intercepts()
    }

    fn note_lost_call(&self, reason: &str) {
        Self::note_lost_call_in(&self.folder, reason);
    }

    fn lost_call(&self) -> Option<String> {
        self.folder.lost_call()
    }
}
