//! The folder of one session or recording. Its name alone says what it is, so an intercept knows that it
//! was installed even after all its state is gone.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::adapters::files::backups::BackupFolder;
use crate::adapters::os;
use crate::domain::system::{
    PARTIAL_FOLDER, RECORDING_FOLDER, SESSION_FOLDER, session_folder_parts,
};
use crate::domain::text::Bytes;
use crate::ports::{Owner, SessionName, StorePlace};

const INTERCEPTS: &str = "bin";
/// The files that the intercepts link to are in this folder.
pub const PROGRAMS: &str = "programs";
/// Each shell that entered the session has made a file of this name, followed by its process id.
pub const SHELL_MARK: &str = "shell-";
const OWNER: &str = "owner.lock";
/// This file names the folder of the session's backups, since a script may change `HOME`.
const BACKUPS: &str = "backups";
const LOST_CALL: &str = "lost-call";

#[derive(Clone, Copy, PartialEq)]
pub enum FolderKind {
    Session,
    Recording,
    /// A session that is being made or removed.
    Partial,
    /// The folder of a `Guard`, which lies outside the state folder.
    Guard,
}

const KINDS: [(FolderKind, &str); 4] = [
    (FolderKind::Session, SESSION_FOLDER),
    (FolderKind::Recording, RECORDING_FOLDER),
    (FolderKind::Partial, PARTIAL_FOLDER),
    (FolderKind::Guard, "guard"),
];

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    pub kind: FolderKind,
    pub name: SessionName,
}

/// Proof that this process owns a folder.
pub struct Ownership {
    _lock: fd_lock::RwLock<File>,
}

impl Folder {
    pub fn new(root: &Path, kind: FolderKind, name: SessionName) -> Self {
        let prefix = KINDS
            .iter()
            .find(|(known, _)| *known == kind)
            .map_or("", |(_, prefix)| prefix);
        Self {
            path: root.join(format!("{prefix}-{:016x}-{:016x}", name.scenario, name.id)),
            kind,
            name,
        }
    }

    pub fn parse(path: &Path) -> Option<Self> {
        let (prefix, scenario, id) = session_folder_parts(path.file_name()?.to_str()?)?;
        let name = SessionName { scenario, id };
        Some(Self {
            path: path.into(),
            kind: KINDS.iter().find(|(_, known)| *known == prefix)?.0,
            name,
        })
    }

    pub fn of_intercepts(folder: &Path) -> Option<Self> {
        Self::parse(
            folder
                .parent()
                .filter(|_| folder.ends_with(INTERCEPTS) || folder.ends_with(PROGRAMS))?,
        )
    }

    pub fn root(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn intercepts(&self) -> PathBuf {
        self.path.join(INTERCEPTS)
    }

    pub fn store_place(&self) -> StorePlace {
        StorePlace {
            folder: self.path.clone(),
            id: format!("{:016x}-{:016x}", self.name.scenario, self.name.id),
        }
    }

    pub fn create(&self) -> io::Result<()> {
        os::private_folder().create(&self.path)?;
        os::private_folder().create(self.intercepts())
    }

    pub fn create_file(&self, name: &str) -> io::Result<File> {
        os::private_file()
            .create_new(true)
            .open(self.path.join(name))
    }

    /// The folder is owned until the claim is dropped. The system releases it if we are killed.
    pub fn claim(&self) -> io::Result<Ownership> {
        let file = os::private_file()
            .create(true)
            .open(self.path.join(OWNER))?;
        let mut lock = fd_lock::RwLock::new(file);
        std::mem::forget(lock.try_write()?);
        Ok(Ownership { _lock: lock })
    }

    pub fn assign_backups(&self) -> io::Result<()> {
        let BackupFolder(folder) = BackupFolder::new();
        self.create_file(BACKUPS)?
            .write_all(&Bytes::from_os(folder))
    }

    pub fn backups(&self) -> Option<BackupFolder> {
        let folder = Bytes(fs::read(self.path.join(BACKUPS)).ok()?);
        Some(BackupFolder(folder.path().into()))
    }

    pub fn mark_owned(&self) -> io::Result<()> {
        self.create_file(OWNER).map(drop)
    }

    /// Lets any later sweep remove the folder, once nothing is inside its session.
    pub fn abandon(&self) {
        // It may be marked already, and otherwise waits for a TTL.
        let _ = self.mark_owned();
    }

    /// The names of the processes that are inside the session. See [`os::ProcessList::occupants`].
    pub fn occupants(&self, processes: &os::ProcessList, is_own_wish: bool) -> Vec<String> {
        let mut shells = Vec::new();
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let pid = name.to_str().and_then(|name| name.strip_prefix(SHELL_MARK));
            let Some(pid) = pid.and_then(|pid| pid.parse::<i32>().ok()) else {
                continue;
            };
            shells.push(pid);
            if processes.has_left_jobs(pid, &entry.path()) {
                names.push("a job of a shell that has ended".to_owned());
            }
        }
        for occupant in processes.occupants(&self.intercepts(), &shells, is_own_wish) {
            // A subshell can be recognised only for as long as its shell lives.
            if occupant.is_shell {
                let _ = self.create_file(&format!("{SHELL_MARK}{}", occupant.pid));
            }
            names.push(occupant.name);
        }
        names
    }

    pub fn owner(&self) -> Owner {
        match os::private_file()
            .open(self.path.join(OWNER))
            .map(fd_lock::RwLock::new)
        {
            Err(_) if self.kind == FolderKind::Session => Owner::Nobody,
            Ok(lock) if lock.try_read().is_err() => Owner::Alive,
            _ => Owner::Dead,
        }
    }

    pub fn last_used(&self) -> io::Result<SystemTime> {
        let mut latest = None;
        for entry in fs::read_dir(&self.path)?.flatten() {
            let modified = entry.metadata().and_then(|file| file.modified());
            latest = latest.max(modified.ok());
        }
        match latest {
            Some(time) => Ok(time),
            None => fs::metadata(&self.path)?.modified(),
        }
    }

    /// An empty file can be made on a full disk. If even that fails, removing `vital` still rules out a pass.
    pub fn note_lost_call(&self, reason: &str, vital: &str) {
        let _ = match self.create_file(LOST_CALL) {
            Ok(mut marker) => marker.write_all(reason.as_bytes()),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            Err(_) => fs::remove_file(self.path.join(vital)),
        };
    }

    pub fn lost_call(&self, vital: &str) -> Option<String> {
        let reason = match fs::read(self.path.join(LOST_CALL)) {
            Ok(reason) if reason.is_empty() => "the disk may be full".into(),
            Ok(reason) => String::from_utf8_lossy(&reason).into_owned(),
            Err(_) if self.path.join(vital).exists() => return None,
            Err(_) => "the state was deleted, or a call had no inode or descriptor left".into(),
        };
        Some(format!("a call could not be journalled: {reason}"))
    }
}
