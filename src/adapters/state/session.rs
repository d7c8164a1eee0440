//! One session on disk: a snapshot, and the store of the backend that the snapshot names.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::folder::{Folder, Ownership};
use super::guard::{Guard, lost_call};
use super::snapshot::{self, Snapshot};
use crate::adapters::files::lock::with_locked_file;
use crate::adapters::os;
use crate::domain::replay::Plan;
use crate::domain::scenario::ClockProgress;
use crate::domain::system::AdapterError;
use crate::domain::text::UnknownWord;
use crate::ports::{Backend, Backups, Capacity, NewSession, OpenSession, SessionInfo, StateStore};

/// The backends that a program was built with.
#[derive(Clone, Default)]
pub struct Backends(pub Vec<Arc<dyn Backend>>);

impl Backends {
    pub fn names(&self) -> Vec<&'static str> {
        self.0.iter().map(|backend| backend.name()).collect()
    }

    pub fn get(&self, name: &str) -> Result<&dyn Backend, UnknownWord> {
        match self.0.iter().find(|backend| backend.name() == name) {
            Some(backend) => Ok(&**backend),
            None => Err(UnknownWord {
                word: name.into(),
                known: self.names(),
            }),
        }
    }
}

const CLOCK: &str = "clock.json";

pub struct DiskSession {
    folder: Folder,
    info: SessionInfo,
    snapshot: Snapshot,
    store: Box<dyn StateStore>,
    pub(super) owner: Option<Ownership>,
}

impl DiskSession {
    pub(super) fn create(folder: &Folder, new: &NewSession, backends: &Backends) -> Result<()> {
        snapshot::write(folder.create_file(snapshot::FILE)?, &new.info, new.scenario)?;
        let backend = backends.get(&new.info.backend)?;
        Ok(backend.create(&folder.store_place(), Capacity::of(new.scenario))?)
    }

    pub fn open(folder: Folder, backends: &Backends) -> Result<Self> {
        let path = folder.path.join(snapshot::FILE);
        let unreadable = || format!("cannot read the session state {}", path.display());
        let file = File::open(&path).with_context(unreadable)?;
        let (snapshot, info) = Snapshot::open(file).with_context(unreadable)?;
        let backend = backends
            .get(&info.backend)
            .context("the session's backend is not in this program")?;
        let store = backend.open(&folder.store_place())?;
        Ok(Self {
            folder,
            info,
            snapshot,
            store,
            owner: None,
        })
    }

    /// Marks the session of a call that could not even open it.
    pub fn note_lost_call_in(folder: &Folder, reason: &str) {
        folder.note_lost_call(reason, snapshot::FILE);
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

    fn update_clock(&self, change: &mut dyn FnMut(&mut ClockProgress)) -> Result<(), AdapterError> {
        let file = os::private_file()
            .create(true)
            .open(self.folder.path.join(CLOCK))?;
        Ok(with_locked_file(file, |mut file| {
            let stored = io::read_to_string(file)?;
            // An update may be shorter than the text before it, whose end then stays.
            let first = serde_json::Deserializer::from_str(&stored)
                .into_iter()
                .next();
            let mut progress = first.transpose()?.unwrap_or_default();
            change(&mut progress);
            file.rewind()?;
            file.write_all(&serde_json::to_vec(&progress)?)
        })??)
    }

    fn intercepts(&self) -> PathBuf {
        self.folder.intercepts()
    }

    fn guard(&self) -> Option<PathBuf> {
        Guard::find(self.folder.name).map(|guard| guard.commands())
    }

    fn note_lost_call(&self, reason: &str) {
        Self::note_lost_call_in(&self.folder, reason);
    }

    fn backups(&self) -> Option<Box<dyn Backups>> {
        Some(Box::new(self.folder.backups()?))
    }

    fn lost_call(&self) -> Option<String> {
        lost_call(&self.folder, snapshot::FILE)
    }
}
