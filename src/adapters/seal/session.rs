//! What the listener knows of one sealed session.

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::{Deserialize, Serialize};

use super::barrier::Barrier;
use super::caller::Thread;
use crate::adapters::files::clock;
use crate::adapters::state::{Executable, Folder};
use crate::domain::isolation::{BarrierLog, BarrierRules};
use crate::domain::recording::ScriptActivity;
use crate::domain::seal::SealRules;
use crate::ports::{SealLog, SessionEnvironment};

/// Paths are kept as `OsString`, which can be sent as JSON even if it is not UTF-8.
#[derive(Serialize, Deserialize)]
pub struct SealedSession {
    pub rules: SealRules,
    pub barrier: Option<Barrier>,
    intercepts: OsString,
    guard: Option<OsString>,
    /// The folders whose files are this session's intercepts and guards, with links resolved.
    own_folders: Vec<OsString>,
    /// The intercepts of the sessions around this one, with links resolved.
    enclosing_folders: Vec<OsString>,
    user: u32,
    pub home: OsString,
    /// When the session began, by the clock that stamps files.
    pub began: Duration,
    /// The process of a nested session.
    #[serde(skip)]
    pub owner: Option<OwnedFd>,
    #[serde(skip)]
    pub log: SealLog,
}

#[derive(Default, Serialize, Deserialize)]
pub struct SealReport {
    pub seal: SealLog,
    pub barrier: Option<BarrierLog>,
}

fn resolved(folders: impl Iterator<Item = PathBuf>) -> Vec<OsString> {
    folders
        .flat_map(fs::canonicalize)
        .map(OsString::from)
        .collect()
}

fn is_in(folders: &[OsString], file: &Path) -> bool {
    folders
        .iter()
        .any(|folder| file.parent() == Some(Path::new(folder)))
}

/// In another root or mount namespace, the same path may be missing or mean something else.
fn is_same_file_for(caller: Thread, file: &Path) -> bool {
    let mut theirs = caller.proc("root").into_os_string();
    theirs.push(file);
    match (fs::metadata(file), fs::metadata(theirs)) {
        (Ok(ours), Ok(theirs)) => (ours.dev(), ours.ino()) == (theirs.dev(), theirs.ino()),
        _ => false,
    }
}

impl SealedSession {
    pub fn new(
        inside: &SessionEnvironment,
        rules: SealRules,
        barrier: Option<BarrierRules>,
    ) -> Self {
        let programs = inside.intercepts.with_file_name("programs");
        let path = env::var_os("PATH").unwrap_or_default();
        let enclosing =
            env::split_paths(&path).filter(|entry| Folder::of_intercepts(entry).is_some());
        Self {
            home: env::var_os("HOME").unwrap_or_default(),
            began: clock::before_this_tick(),
            rules,
            barrier: barrier.map(Barrier::new),
            intercepts: inside.intercepts.clone().into(),
            guard: inside.guard.clone().map(OsString::from),
            own_folders: resolved(inside.first_on_path().cloned().chain([programs])),
            enclosing_folders: resolved(enclosing),
            user: rustix::process::geteuid().as_raw(),
            owner: None,
            log: SealLog::default(),
        }
    }

    pub fn into_findings(self) -> SealReport {
        SealReport {
            seal: self.log,
            barrier: self.barrier.map(|barrier| barrier.log),
        }
    }

    /// Intercepts one more command from now on.
    pub fn adopt(&mut self, name: &str) -> io::Result<()> {
        if let Some(activity) = &mut self.log.activity {
            activity.adopted.insert(name.into());
        }
        self.rules.named.insert(name.into());
        if self.rules.intercepted.contains(name) {
            return Ok(());
        }
        self.install(name)?;
        self.rules.intercepted.insert(name.into());
        Ok(())
    }

    fn install(&self, name: &str) -> io::Result<()> {
        let program = Executable {
            path: env::current_exe()?,
            stays_running: true,
        };
        program.place_at(&Path::new(&self.intercepts).join(name))
    }

    /// The intercept of a name, and then its guard.
    pub fn stand_ins(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        if self.rules.installs_on_demand && !Path::new(&self.intercepts).join(name).exists() {
            // Without its intercept, the call is refused.
            let _ = self.install(name);
        }
        let folders = [Some(&self.intercepts), self.guard.as_ref()];
        folders
            .into_iter()
            .flatten()
            .map(move |folder| Path::new(folder).join(name))
    }

    /// The first stand-in that the caller can start. The state folder is closed to other users.
    pub fn stand_in_for(&self, caller: Thread, user: u32, name: &str) -> Option<PathBuf> {
        let is_stranger = user != self.user && user != 0;
        let mut open = self.stand_ins(name).skip(usize::from(is_stranger));
        open.find(|file| is_same_file_for(caller, file))
    }

    /// It must come before the command starts, and in the process that holds the listener.
    pub fn begin_log(&mut self) {
        self.log.activity = self.rules.observes.then(ScriptActivity::default);
    }

    pub fn is_among_intercepts(&self, path: &Path) -> bool {
        path.parent() == Some(Path::new(&self.intercepts))
    }

    pub fn holds_any(&self, files: &[PathBuf]) -> bool {
        files.iter().any(|file| is_in(&self.own_folders, file))
    }

    /// Whether this is the intercept of an unsealed session that began inside this one. That session
    /// answers first, as it does on `PATH`, and its real tools still meet our rules.
    pub fn yields_to(&self, file: &Path) -> bool {
        let is_intercept = file.parent().and_then(Folder::of_intercepts).is_some();
        is_intercept && !is_in(&self.enclosing_folders, file)
    }

    pub fn has_lost_its_owner(&self) -> bool {
        let Some(owner) = &self.owner else {
            return false;
        };
        poll(
            &mut [PollFd::new(owner, PollFlags::IN)],
            Some(&Timespec::default()),
        ) == Ok(1)
    }
}
