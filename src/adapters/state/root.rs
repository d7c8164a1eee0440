//! A state folder. Creating and removing sessions takes its one lock, which no call waits for.
//! An owned session has an id of its own, so it shares that lock with its like and waits for none.
//!
//! A session is built and dismantled under another name, so it either exists whole or not at all,
//! and whatever bears that other name while the lock is held alone was left by a killed process.

use std::cell::LazyCell;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};

use super::executable::remove_unused_copies;
use super::folder::{Folder, FolderKind, Ownership};
use super::guard::Guard;
use super::session::{Backends, DiskSession};
use crate::adapters::files::backups::BackupFolder;
use crate::adapters::files::lock::{unusable_root, with_root_lock, with_shared_root_lock};
use crate::adapters::os::{self, ProcessList};
use crate::domain::system::{AdapterError, DEFAULT_STATE_FOLDER};
use crate::ports::{
    Backups, NewSession, OpenSession, Owner, SessionKey, SessionName, Sessions, Summary,
    SweepAction, Swept,
};

#[derive(Clone)]
pub struct StateFolder {
    pub path: PathBuf,
    pub backends: Backends,
    /// It is removed as a whole, so its copy of the program can stay for the next session.
    pub is_temporary: bool,
}

/// The private folder of a recording, removed when this is dropped.
pub struct Scratch {
    pub folder: Folder,
    state: StateFolder,
    owner: Option<Ownership>,
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // What cannot be removed now is reclaimed by `clean`.
        Guard::remove(self.folder.name);
        let _ = with_root_lock(&self.state.path, || {
            self.owner = None;
            self.state.dismantle(&self.folder)
        });
    }
}

impl StateFolder {
    fn unusable(&self) -> String {
        unusable_root(&self.path)
    }

    /// A link that came with a checkout must not lead us to write or delete elsewhere.
    fn check(&self) -> Result<()> {
        let is_planted_link = self.path.ends_with(DEFAULT_STATE_FOLDER) && self.path.is_symlink();
        ensure!(!is_planted_link, "{}: it is a link", self.unusable());
        Ok(())
    }

    fn prepare(&self) -> Result<()> {
        let separator = if cfg!(windows) { ';' } else { ':' };
        if self.path.to_string_lossy().contains([separator, '\n']) {
            bail!(
                "{}: a folder with {separator:?} or a line break in its path cannot go on PATH",
                self.unusable()
            );
        }
        self.check()?;
        let is_new = !self.path.is_dir();
        if is_new {
            os::private_folder()
                .recursive(true)
                .create(&self.path)
                .with_context(|| self.unusable())?;
        }
        // A folder that the user already had may hold files that git should see.
        if is_new || self.path.ends_with(DEFAULT_STATE_FOLDER) {
            self.hide_from_git().with_context(|| self.unusable())?;
        }
        Ok(())
    }

    fn hide_from_git(&self) -> io::Result<()> {
        let ignore = self.path.join(".gitignore");
        match ignore.symlink_metadata() {
            // An empty one was left by a process that was killed.
            Ok(existing) if !existing.is_file() || existing.len() > 0 => Ok(()),
            _ => fs::write(ignore, "*\n"),
        }
    }

    fn session_folder(&self, key: &SessionKey) -> Folder {
        Folder::new(&self.path, FolderKind::Session, key.name())
    }

    pub fn scratch(&self, name: SessionName) -> Result<Scratch> {
        self.prepare()?;
        self.remove_dead_recordings();
        let folder = Folder::new(&self.path, FolderKind::Recording, name);
        let owner = with_root_lock(&self.path, || {
            folder.create().with_context(|| self.unusable())?;
            folder.claim().with_context(|| self.unusable())
        })?;
        Ok(Scratch {
            folder,
            state: self.clone(),
            owner: Some(owner),
        })
    }

    fn create(&self, folder: &Folder, new: &NewSession) -> Result<()> {
        let partial = Folder::new(&self.path, FolderKind::Partial, folder.name);
        if partial.path.symlink_metadata().is_ok() {
            self.dismantle(&partial)?;
        }
        let built = self.build(&partial, folder, new);
        if built.is_err() {
            let _ = self.dismantle(&partial);
        }
        built.with_context(|| self.unusable())
    }

    fn build(&self, partial: &Folder, whole: &Folder, new: &NewSession) -> Result<()> {
        partial.create()?;
        DiskSession::create(partial, new, &self.backends)?;
        (new.install)(&partial.intercepts())?;
        if new.has_guard {
            Guard::create(whole.name, new.commands);
        }
        if new.is_in_place {
            partial.assign_backups()?;
        }
        if new.owned {
            partial.mark_owned()?;
        }
        Ok(fs::rename(&partial.path, &whole.path)?)
    }

    fn dismantle(&self, folder: &Folder) -> Result<()> {
        let (doomed, forgotten) = self.retire(folder);
        let removed = delete(&doomed);
        remove_unused_copies(&self.path);
        removed.and(forgotten)
    }

    /// Makes a session unusable, and gives the folder that is left of it.
    pub(super) fn retire(&self, folder: &Folder) -> (Folder, Result<()>) {
        if let Some(backups) = folder.backups() {
            backups.put_back();
        }
        let partial = Folder::new(&self.path, FolderKind::Partial, folder.name);
        let is_renamed =
            folder.kind == FolderKind::Session && fs::rename(&folder.path, &partial.path).is_ok();
        let doomed = if is_renamed { partial } else { folder.clone() };
        let mut forgotten = Ok(());
        if folder.kind != FolderKind::Recording {
            for backend in &self.backends.0 {
                forgotten = forgotten.and(backend.remove(&doomed.store_place()));
            }
        }
        (doomed, forgotten.map_err(anyhow::Error::from))
    }

    /// The folders of the sessions and recordings, whole or not.
    pub(super) fn folders(&self) -> Result<Vec<Folder>> {
        let entries = fs::read_dir(&self.path).with_context(|| self.unusable())?;
        let named = entries
            .flatten()
            .filter_map(|entry| Folder::parse(&entry.path()));
        Ok(named.filter(|folder| is_folder(&folder.path)).collect())
    }
}

/// Removing a folder waits for the disk, so the guard goes at the same time. No link is followed.
pub(super) fn delete(folder: &Folder) -> Result<()> {
    let removed = thread::scope(|scope| {
        let remove_guard = || Guard::remove(folder.name);
        let has_guard = Guard::find(folder.name).is_some();
        if has_guard
            && thread::Builder::new()
                .spawn_scoped(scope, remove_guard)
                .is_err()
        {
            remove_guard();
        }
        fs::remove_dir_all(&folder.path)
    });
    match removed {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot remove {}", folder.path.display()))
        }
        _ => Ok(()),
    }
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir())
}

impl Sessions for StateFolder {
    fn open(&self, key: &SessionKey) -> Result<Option<Box<dyn OpenSession>>, AdapterError> {
        let folder = self.session_folder(key);
        if !is_folder(&folder.path) {
            return Ok(None);
        }
        Ok(Some(Box::new(DiskSession::open(folder, &self.backends)?)))
    }

    fn open_or_create(&self, new: NewSession) -> Result<Box<dyn OpenSession>, AdapterError> {
        self.prepare()?;
        let folder = self.session_folder(&new.info.key);
        let open = || {
            if !is_folder(&folder.path) {
                self.create(&folder, &new)?;
            }
            let mut session = DiskSession::open(folder.clone(), &self.backends)?;
            // Windows cannot rename a folder with an open file in it, so the claim comes last.
            if new.owned {
                session.owner = Some(folder.claim()?);
            }
            Ok(session)
        };
        let session = if new.owned {
            with_shared_root_lock(&self.path, open)?
        } else {
            with_root_lock(&self.path, open)?
        };
        Ok(Box::new(session))
    }

    fn remove(&self, key: &SessionKey) -> Result<(), AdapterError> {
        let folder = self.session_folder(key);
        if is_folder(&folder.path) {
            with_root_lock(&self.path, || self.dismantle(&folder))?;
        } else {
            Guard::remove(folder.name);
        }
        Ok(())
    }

    /// The slow part needs no lock, so sessions that end do not hold up those that begin.
    fn remove_owned(&self, key: &SessionKey) -> Result<(), AdapterError> {
        let folder = self.session_folder(key);
        if !is_folder(&folder.path) {
            return self.remove(key);
        }
        let (doomed, forgotten) = with_shared_root_lock(&self.path, || Ok(self.retire(&folder)))?;
        let removed = delete(&doomed);
        if !self.is_temporary {
            remove_unused_copies(&self.path);
        }
        Ok(removed.and(forgotten)?)
    }

    fn remove_dead_recordings(&self) {
        let mut dead = self.folders().unwrap_or_default();
        dead.retain(|folder| folder.kind == FolderKind::Recording && folder.owner() == Owner::Dead);
        if dead.is_empty() {
            return;
        }
        // What cannot be removed now is tried again by the next run.
        let _ = self.sweep(&|session| {
            let is_dead = dead.iter().any(|folder| folder.name == session.name);
            if is_dead && session.owner == Owner::Dead {
                SweepAction::RemoveIfUnused
            } else {
                SweepAction::Keep
            }
        });
    }

    fn backups(&self) -> Box<dyn Backups> {
        Box::new(BackupFolder::new())
    }

    fn sweep(&self, action_for: &dyn Fn(&Summary) -> SweepAction) -> Result<Swept, AdapterError> {
        self.check()?;
        // Taking the lock would leave a file in a folder that holds nothing of ours.
        if !self.path.exists() || self.folders()?.is_empty() {
            return Ok(Swept::default());
        }
        Ok(with_root_lock(&self.path, || sweep(self, action_for))?)
    }
}

/// The caller holds the state folder's lock.
///
/// Listing the machine's processes is slow, so one list serves all the sessions. It is made after
/// their owners were seen to be dead, and used up before the slow work of deleting.
pub fn sweep(state: &StateFolder, action_for: &dyn Fn(&Summary) -> SweepAction) -> Result<Swept> {
    let mut swept = Swept::default();
    let mut due = Vec::new();
    for folder in state.folders()? {
        let summary = summary_of(&folder);
        match action_for(&summary) {
            SweepAction::Keep => swept.kept.push(summary),
            action => due.push((folder, summary, action)),
        }
    }

    let processes = LazyCell::new(ProcessList::take);
    let mut retired = Vec::new();
    for (folder, summary, action) in due {
        let occupants = folder.occupants(&processes, action == SweepAction::End);
        if occupants.is_empty() {
            retired.push((state.retire(&folder), summary));
            continue;
        }
        if action == SweepAction::End {
            folder.abandon();
            swept.occupants.extend(occupants);
        }
        swept.kept.push(summary);
    }

    if retired.is_empty() {
        return Ok(swept);
    }
    for ((doomed, forgotten), summary) in retired {
        match delete(&doomed).and(forgotten) {
            Ok(()) => swept.removed.push(summary),
            Err(error) => swept.warnings.push(format!("{error:#}")),
        }
    }
    remove_unused_copies(&state.path);
    Ok(swept)
}

fn summary_of(folder: &Folder) -> Summary {
    let idle = match folder.last_used() {
        Ok(used) => used.elapsed().ok(),
        Err(_) => Some(Duration::ZERO),
    };
    Summary {
        name: folder.name,
        owner: folder.owner(),
        idle,
    }
}
