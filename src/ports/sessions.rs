//! Where sessions are kept.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::state::StateStore;
use crate::domain::replay::{Baseline, Plan};
use crate::domain::scenario::{ClockProgress, Meta};
use crate::domain::system::{AdapterError, Places};
use crate::domain::text::{Bytes, stable_hash};
use crate::domain::validation::ValidScenario;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SessionKey {
    /// The absolute path of the scenario file.
    pub scenario: Bytes,
    pub id: String,
}

/// A key reduced to what is safe in a file name, whatever text the user chose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SessionName {
    pub scenario: u64,
    pub id: u64,
}

impl SessionKey {
    pub fn name(&self) -> SessionName {
        SessionName {
            scenario: stable_hash([&*self.scenario]),
            id: stable_hash([self.id.as_bytes()]),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SessionInfo {
    pub key: SessionKey,
    /// The scenario file, as the user named it.
    pub file: String,
    /// The name of the backend that stores its progress.
    pub backend: String,
    pub meta: Meta,
    pub places: Places,
    pub baseline: Baseline,
    /// Each call waits for its turn. See `Launch::hold`.
    pub holds_calls: bool,
    /// A report follows, so a refused caller need not be told what was expected.
    pub has_report: bool,
}

pub trait OpenSession: Send + Sync {
    fn info(&self) -> &SessionInfo;
    fn plan(&self) -> &dyn Plan;
    fn state(&self) -> &dyn StateStore;
    fn intercepts(&self) -> PathBuf;
    /// See `SessionEnvironment::guard`.
    fn guard(&self) -> Option<PathBuf>;
    /// Marks the session as unable to pass, by a means that works when its journal cannot be written.
    fn note_lost_call(&self, reason: &str);
    fn lost_call(&self) -> Option<String>;
    /// Changes the progress of `meta.clock`, with every other call shut out.
    fn update_clock(&self, change: &mut dyn FnMut(&mut ClockProgress)) -> Result<(), AdapterError>;
    /// A session in a sandbox needs none.
    fn backups(&self) -> Option<Box<dyn Backups>> {
        None
    }
}

/// Copies of the user's files, made before a replay replaces them. They stay for a week.
pub trait Backups {
    /// Copies a file, link or folder. An earlier copy of it stays as it is.
    fn keep(&self, path: &Path) -> Result<(), AdapterError>;
    /// The paths that have a copy.
    fn kept(&self) -> Vec<PathBuf>;
    /// The folder that has the copies.
    fn folder(&self) -> PathBuf;
    /// Whether a placeholder is now in the place of the file at this path.
    fn will_put_back(&self, path: &Path) -> bool;
    /// Puts those files back, and removes their copies. A copy that cannot be put back stays.
    fn put_back(&self);
}

pub struct NewSession<'a> {
    pub info: SessionInfo,
    pub scenario: &'a ValidScenario,
    /// The session lives only as long as this process, and no other is started with its id.
    pub owned: bool,
    /// Its answers change the user's own files, so it has [`Backups`], which are put back when it goes.
    pub is_in_place: bool,
    /// See `SessionEnvironment::guard`.
    pub has_guard: bool,
    /// The commands that `install` makes intercepts for.
    pub commands: &'a [String],
    pub install: &'a dyn Fn(&Path) -> Result<(), AdapterError>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    Nobody,
    Alive,
    Dead,
}

pub struct Summary {
    pub name: SessionName,
    pub owner: Owner,
    /// `None` when the last use lies in the future.
    pub idle: Option<Duration>,
}

/// What a sweep is to do with a session.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SweepAction {
    Keep,
    /// Remove it, unless any process is still inside it.
    RemoveIfUnused,
    /// The caller's own shell is done with it. If other processes are inside it, it stays for
    /// them, and counts as having a dead owner.
    End,
}

#[derive(Default)]
pub struct Swept {
    pub removed: Vec<Summary>,
    pub kept: Vec<Summary>,
    /// The names of the processes for whose sake a session that was to end has stayed.
    pub occupants: BTreeSet<String>,
    pub warnings: Vec<String>,
}

/// One state folder.
pub trait Sessions {
    fn open(&self, key: &SessionKey) -> Result<Option<Box<dyn OpenSession>>, AdapterError>;
    /// Of several processes that race to create one session, all get the same.
    fn open_or_create(&self, new: NewSession) -> Result<Box<dyn OpenSession>, AdapterError>;
    fn remove(&self, key: &SessionKey) -> Result<(), AdapterError>;
    /// Like [`Self::remove`], for a session whose id nobody will use again.
    fn remove_owned(&self, key: &SessionKey) -> Result<(), AdapterError> {
        self.remove(key)
    }
    /// Removes what killed recordings have left, which holds their secrets.
    fn remove_dead_recordings(&self) {}
    /// An empty set of backups, which belongs to no session.
    fn backups(&self) -> Box<dyn Backups>;
    /// Visits every session, and whatever is half made or half removed, which has a dead owner.
    fn sweep(&self, action_for: &dyn Fn(&Summary) -> SweepAction) -> Result<Swept, AdapterError>;
}
