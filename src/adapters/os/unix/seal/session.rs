//! What the listener knows of one sealed session.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::{Deserialize, Serialize};

use super::caller::Caller;
use crate::adapters::state::Folder;
use crate::domain::seal::SealRules;
use crate::ports::SessionEnvironment;

/// Paths are kept as `OsString`, which can be sent as JSON even if it is not UTF-8.
#[derive(Serialize, Deserialize)]
pub struct Session {
    pub rules: SealRules,
    intercepts: OsString,
    guard: Option<OsString>,
    /// The folders whose files are this session's intercepts and guards, with links resolved.
    own_folders: Vec<OsString>,
    /// The intercepts of the sessions around this one, with links resolved.
    enclosing_folders: Vec<OsString>,
    user: u32,
    /// The process of a nested session.
    #[serde(skip)]
    pub owner: Option<OwnedFd>,
    #[serde(skip)]
    pub findings: Findings,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    pub refused: Option<String>,
    pub without_rights: BTreeSet<String>,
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
fn is_same_file_for(caller: Caller, file: &Path) -> bool {
    let mut theirs = caller.proc("root").into_os_string();
    theirs.push(file);
    match (fs::metadata(file), fs::metadata(theirs)) {
        (Ok(ours), Ok(theirs)) => (ours.dev(), ours.ino()) == (theirs.dev(), theirs.ino()),
        _ => false,
    }
}

impl Session {
    pub fn new(inside: &SessionEnvironment, rules: &SealRules) -> Self {
        let programs = inside.intercepts.with_file_name("programs");
        let path = env::var_os("PATH").unwrap_or_default();
        let enclosing =
            env::split_paths(&path).filter(|entry| Folder::of_intercepts(entry).is_some());
        Self {
            rules: rules.clone(),
            intercepts: inside.intercepts.clone().into(),
            guard: inside.guard.clone().map(OsString::from),
            own_folders: resolved(inside.first_on_path().cloned().chain([programs])),
            enclosing_folders: resolved(enclosing),
            user: rustix::process::geteuid().as_raw(),
            owner: None,
            findings: Findings::default(),
        }
    }

    /// The intercept of a name, and then its guard.
    pub fn stand_ins(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let folders = [Some(&self.intercepts), self.guard.as_ref()];
        folders
            .into_iter()
            .flatten()
            .map(move |folder| Path::new(folder).join(name))
    }

    /// The first stand-in that the caller can start. The state folder is closed to other users.
    pub fn stand_in_for(&self, caller: Caller, user: u32, name: &str) -> Option<PathBuf> {
        let is_stranger = user != self.user && user != 0;
        let mut open = self.stand_ins(name).skip(usize::from(is_stranger));
        open.find(|file| is_same_file_for(caller, file))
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
