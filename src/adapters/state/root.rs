//! A state folder. Creating and removing sessions takes its one lock, which no call waits for.
//! An owned session has an id of its own, so it shares that lock with its like and waits for none.
//!
//! A session is built and dismantled under another name, so it either exists whole or not at all,
//! and whatever bears that other name while the lock is held alone was left by a killed process.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result, bail, ensure};

use super::executable::remove_unused_copies;
use super::folder::{Claim, Folder, Kind};
use super::guard::Guard;
use super::lock::{unusable_root, with_root_lock, with_shared_root_lock};
use super::session::{Backends, DiskSession};
use super::sweep::sweep;
use crate::adapters::os;
use crate::domain::system::{AdapterError, DEFAULT_STATE_FOLDER};
use crate::ports::{
    Fate, NewSession, OpenSession, SessionKey, SessionName, Sessions, Summary, Swept,
};

#[derive(Clone)]
pub struct StateFolder {
    pub path: PathBuf,
    pub backends: Backends,
}

/// The private folder of a recording, removed when this is dropped.
pub struct Scratch {
    pub folder: Folder,
    state: StateFolder,
    owner: Option<Claim>,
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
        Folder::new(&self.path, Kind::Session, key.name())
    }

    pub fn scratch(&self, name: SessionName) -> Result<Scratch> {
        self.prepare()?;
        let folder = Folder::new(&self.path, Kind::Recording, name);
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
        let partial = Folder::new(&self.path, Kind::Partial, folder.name);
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
        Guard::create(whole.name, new.commands);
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
        let partial = Folder::new(&self.path, Kind::Partial, folder.name);
        let is_renamed =
            folder.kind == Kind::Session && fs::rename(&folder.path, &partial.path).is_ok();
        let doomed = if is_renamed { partial } else { folder.clone() };
        let mut forgotten = Ok(());
        if folder.kind != Kind::Recording {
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
        if thread::Builder::new()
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
        remove_unused_copies(&self.path);
        Ok(removed.and(forgotten)?)
    }

    fn sweep(&self, fate_of: &dyn Fn(&Summary) -> Fate) -> Result<Swept, AdapterError> {
        self.check()?;
        // Taking the lock would leave a file in a folder that holds nothing of ours.
        if !self.path.exists() || self.folders()?.is_empty() {
            return Ok(Swept::default());
        }
        Ok(with_root_lock(&self.path, || sweep(self, fate_of))?)
    }
}
