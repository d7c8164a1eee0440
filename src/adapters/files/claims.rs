//! Which test has which entry of `/tmp` and the other shared folders.
//!
//! A claim is a link that bears the entry's name and leads to the test's sandbox, so any process can
//! make one in a single step, and see whether its test is alive. It lies beside the entry, as does
//! what was set aside, so that a later run finds both whatever became of the sandbox.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use filetime::FileTime;

use super::backups::BackupFolder;
use super::copies::remove_tree;
use super::lock::with_folder_lock;
use super::owned_folder::has_living_owner;
use crate::adapters::os;
use crate::domain::isolation::SHARED_FOLDERS;
use crate::ports::Backups;

/// A change follows the renewal of its claim within this time.
const SLACK: Duration = Duration::from_millis(100);

pub struct Claim {
    entry: PathBuf,
    link: PathBuf,
    aside: PathBuf,
}

fn own_folder(shared: &Path, purpose: &str) -> PathBuf {
    shared.join(format!("cli-replay-{purpose}-{}", os::user_id()))
}

/// Makes an entry in a private folder, which whoever empties it may remove at any time.
fn make_in_own_folder(path: &Path, make: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    loop {
        match os::private_folder().create(folder) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
        if os::is_foreign(folder) {
            return Err(io::Error::other(format!(
                "{} is not a folder of this user",
                folder.display()
            )));
        }
        match make() {
            Err(error) if error.kind() == ErrorKind::NotFound && !folder.exists() => {}
            made => return made,
        }
    }
}

fn remove_folder_if_empty(of: &Path) {
    let _ = fs::remove_dir(of.parent().unwrap_or(of));
}

impl Claim {
    /// `entry` lies directly in a shared folder.
    pub fn on(entry: &Path) -> Self {
        let (shared, name) = (entry.parent(), entry.file_name());
        let place = |purpose| own_folder(shared.unwrap_or(entry), purpose);
        Self {
            entry: entry.into(),
            link: place("claims").join(name.unwrap_or_default()),
            aside: place("aside").join(name.unwrap_or_default()),
        }
    }

    fn all() -> Vec<Self> {
        let mut claims = Vec::new();
        for shared in SHARED_FOLDERS.map(Path::new) {
            let folder = own_folder(shared, "claims");
            if os::is_own_folder(&folder) {
                let links = fs::read_dir(folder).into_iter().flatten().flatten();
                claims.extend(links.map(|link| Self::on(&shared.join(link.file_name()))));
            }
        }
        claims
    }

    /// The sandbox of the test that has it.
    pub fn holder(&self) -> Option<PathBuf> {
        fs::read_link(&self.link).ok()
    }

    /// Tells whether the sandbox has it now.
    pub fn take(&self, sandbox: &Path) -> io::Result<bool> {
        match make_in_own_folder(&self.link, || os::symlink(sandbox, &self.link)) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Notes that the test is about to change the entry.
    #[cfg_attr(not(has_seal), allow(dead_code, reason = "only Linux sees changes"))]
    pub fn renew(&self) {
        let _ = filetime::set_symlink_file_times(&self.link, FileTime::now(), FileTime::now());
    }

    pub fn entry_exists(&self) -> bool {
        self.entry.symlink_metadata().is_ok()
    }

    /// Gives the claim up, and leaves the entry as it is.
    pub fn withdraw(&self) {
        let _ = fs::remove_file(&self.link);
        remove_folder_if_empty(&self.link);
    }

    pub fn set_aside(&self) -> Result<()> {
        let entry = self.entry.display();
        ensure!(
            os::is_own_plain_entry(&self.entry),
            "{entry} is not a plain file or folder of this user"
        );
        ensure!(
            self.aside.symlink_metadata().is_err(),
            "an earlier {entry} is still at {}",
            self.aside.display()
        );
        make_in_own_folder(&self.aside, || fs::rename(&self.entry, &self.aside))
            .with_context(|| format!("cannot set {entry} aside"))
    }

    /// Removes what the test made, and puts back what was set aside.
    fn release(&self) -> Result<()> {
        let cannot = || format!("cannot restore {}", self.entry.display());
        remove_tree(&self.entry).with_context(cannot)?;
        if self.aside.symlink_metadata().is_ok() {
            fs::rename(&self.aside, &self.entry).with_context(cannot)?;
            remove_folder_if_empty(&self.aside);
        }
        self.withdraw();
        Ok(())
    }

    /// Ends the claim if its test was killed. Since then, the user may have put something in its place.
    pub fn recover(&self) -> Result<()> {
        let is_abandoned = || self.holder().is_some_and(|test| !has_living_owner(&test));
        if !is_abandoned() {
            return Ok(());
        }
        let shared = self.entry.parent().unwrap_or(&self.entry);
        with_folder_lock(&own_folder(shared, "recovery"), || {
            if !is_abandoned() {
                return Ok(());
            }
            let link = self.link.symlink_metadata()?;
            let Ok(entry) = self.entry.symlink_metadata() else {
                return self.release();
            };
            let last_use = link.modified()? + SLACK;
            let was_made_by_test = was_made_between(&entry, &link, last_use);
            if !was_made_by_test && self.aside.symlink_metadata().is_err() {
                self.withdraw();
                return Ok(());
            }
            if !was_made_by_test || entry.modified()? > last_use {
                BackupFolder::new().keep(&self.entry)?;
            }
            self.release()
        })
    }
}

fn was_made_between(entry: &Metadata, link: &Metadata, end: std::time::SystemTime) -> bool {
    match (link.created(), entry.created()) {
        (Ok(claimed), Ok(made)) => (claimed..=end).contains(&made),
        _ => false,
    }
}

pub fn release_all_of(sandbox: &Path) -> Result<()> {
    let mut released = Ok(());
    for claim in Claim::all() {
        if claim.holder().is_some_and(|holder| holder == sandbox) {
            released = released.and(claim.release());
        }
    }
    released
}

/// Ends the claims of the tests that were killed. One that cannot be ended fails the test that needs it.
pub fn recover_all() {
    for claim in Claim::all() {
        let _ = claim.recover();
    }
}
