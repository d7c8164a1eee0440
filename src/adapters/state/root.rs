//! A state folder. Creating and removing sessions takes its one lock; a call does only to apply a TTL.
//!
//! A session is built and dismantled under another name, so it either exists whole or not at all, and
//! whatever bears that other name while the lock is held was left by a killed process.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::folder::{Folder, Kind};
use super::session::DiskSession;
use super::sqlite;
use crate::adapters::os;
use crate::ports::{NewSession, OpenSession, SessionKey, SessionName, Sessions, Summary, Swept};

pub const DEFAULT_FOLDER: &str = ".cli-replay";
const LOCK: &str = "cli-replay.lock";

#[derive(Clone)]
pub struct StateFolder(pub PathBuf);

/// The private folder of a recording, removed when this is dropped.
pub struct Scratch {
    pub folder: Folder,
    owner: Option<fd_lock::RwLock<File>>,
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = StateFolder(self.folder.root().into()).locked(|| {
            self.owner.take();
            dismantle(&self.folder)
        });
    }
}

impl StateFolder {
    pub fn locked<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let file = os::private_file()
            .create(true)
            .open(self.0.join(LOCK))
            .with_context(|| self.unusable())?;
        let mut lock = fd_lock::RwLock::new(file);
        let _held = lock.write().with_context(|| self.unusable())?;
        work()
    }

    fn unusable(&self) -> String {
        format!(
            "cannot use the state folder {} (choose another with --state-dir)",
            self.0.display()
        )
    }

    /// A link that came with a checkout must not lead us to write or delete elsewhere.
    fn check(&self) -> Result<()> {
        ensure!(
            !(self.0.ends_with(DEFAULT_FOLDER) && self.0.is_symlink()),
            "{}: it is a link",
            self.unusable()
        );
        Ok(())
    }

    fn prepare(&self) -> Result<()> {
        let separator = if cfg!(windows) { ';' } else { ':' };
        let fits_path = !self.0.to_string_lossy().contains([separator, '\n']);
        ensure!(
            fits_path,
            "{}: a folder with {separator:?} or a line break in its path cannot go on PATH",
            self.unusable()
        );
        self.check()?;
        let is_new = !self.0.is_dir();
        if is_new {
            os::private_folder()
                .recursive(true)
                .create(&self.0)
                .with_context(|| self.unusable())?;
        }
        // A folder that the user already had may hold files that git should see.
        let ignore = self.0.join(".gitignore");
        if (is_new || self.0.ends_with(DEFAULT_FOLDER))
            && ignore
                .symlink_metadata()
                .map_or(true, |file| file.is_file() && file.len() == 0)
        {
            fs::write(ignore, "*\n").with_context(|| self.unusable())?;
        }
        Ok(())
    }

    fn session_folder(&self, key: &SessionKey) -> Folder {
        Folder::new(&self.0, Kind::Session, key.name())
    }

    pub fn scratch(&self, name: SessionName) -> Result<Scratch> {
        self.prepare()?;
        let folder = Folder::new(&self.0, Kind::Recording, name);
        let owner = self.locked(|| {
            folder
                .create()
                .and_then(|()| folder.claim())
                .with_context(|| self.unusable())
        })?;
        Ok(Scratch {
            folder,
            owner: Some(owner),
        })
    }

    fn create(&self, folder: &Folder, new: &NewSession) -> Result<()> {
        let partial = Folder::new(&self.0, Kind::Partial, folder.name);
        if partial.path.symlink_metadata().is_ok() {
            dismantle(&partial)?;
        }
        let build = || {
            partial.create()?;
            DiskSession::create(&partial, new)?;
            (new.install)(&partial.intercepts())?;
            if new.owned {
                partial.mark_owned()?;
            }
            anyhow::Ok(fs::rename(&partial.path, &folder.path)?)
        };
        build()
            .with_context(|| self.unusable())
            .inspect_err(|_| drop(dismantle(&partial)))
    }
}

/// `remove_dir_all` follows no link.
fn dismantle(folder: &Folder) -> Result<()> {
    let partial = Folder::new(folder.root(), Kind::Partial, folder.name);
    let renamed = folder.kind == Kind::Session && fs::rename(&folder.path, &partial.path).is_ok();
    let path = if renamed { &partial.path } else { &folder.path };
    let forgotten = if folder.kind == Kind::Recording {
        Ok(())
    } else {
        sqlite::forget(folder)
    };
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot remove {}", path.display()))
        }
        _ => forgotten,
    }
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir())
}

impl Sessions for StateFolder {
    fn open(&self, key: &SessionKey) -> Result<Option<Box<dyn OpenSession>>> {
        let folder = self.session_folder(key);
        Ok(if is_folder(&folder.path) {
            Some(Box::new(DiskSession::open(folder)?))
        } else {
            None
        })
    }

    fn open_or_create(&self, new: NewSession) -> Result<Box<dyn OpenSession>> {
        self.prepare()?;
        let folder = self.session_folder(&new.info.key);
        self.locked(|| {
            if !is_folder(&folder.path) {
                self.create(&folder, &new)?;
            }
            // Windows cannot rename a folder with an open file in it, so the claim comes last.
            let owner = new.owned.then(|| folder.claim()).transpose()?;
            Ok(Box::new(DiskSession::open(folder.clone())?.owned_by(owner))
                as Box<dyn OpenSession>)
        })
    }

    fn remove(&self, key: &SessionKey) -> Result<()> {
        let folder = self.session_folder(key);
        if is_folder(&folder.path) {
            self.locked(|| dismantle(&folder))
        } else {
            Ok(())
        }
    }

    fn sweep(&self, doomed: &dyn Fn(&Summary) -> bool) -> Result<Swept> {
        let mut swept = Swept::default();
        self.check()?;
        let folders = || {
            let entries = fs::read_dir(&self.0)
                .with_context(|| self.unusable())?
                .flatten();
            anyhow::Ok(Vec::from_iter(
                entries
                    .filter_map(|entry| Folder::parse(&entry.path()))
                    .filter(|folder| is_folder(&folder.path)),
            ))
        };
        if !self.0.exists() || folders()?.is_empty() {
            return Ok(swept);
        }
        self.locked(|| {
            for folder in folders()? {
                let idle = folder
                    .last_used()
                    .map_or(Some(Default::default()), |used| used.elapsed().ok());
                let summary = Summary {
                    name: folder.name,
                    owner: folder.owner(),
                    idle,
                };
                match doomed(&summary).then(|| dismantle(&folder)) {
                    None => swept.kept.push(summary),
                    Some(Ok(())) => swept.removed.push(summary),
                    Some(Err(error)) => swept.warnings.push(format!("{error:#}")),
                }
            }
            Ok(swept)
        })
    }
}
