//! This process's environment and folders.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::os;
use crate::domain::system::{Environment, Places};
use crate::domain::text::Bytes;

pub struct ProcessEnvironment;

impl Environment for ProcessEnvironment {
    fn var(&self, name: &str) -> Option<Bytes> {
        env::var_os(name).map(Bytes::from_os)
    }

    fn vars(&self) -> Vec<(String, Bytes)> {
        env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), Bytes::from_os(value)))
            .collect()
    }

    fn logical_cwd(&self) -> Option<Bytes> {
        logical_cwd().map(Bytes::from_os)
    }
}

/// A variable that is empty counts as unset.
pub fn setting(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// `PWD` goes stale when a program other than a shell changes folder.
fn logical_cwd() -> Option<PathBuf> {
    let claimed = PathBuf::from(setting("PWD")?);
    (claimed.is_absolute()
        && dunce::canonicalize(&claimed).ok()? == dunce::canonicalize(".").ok()?)
    .then_some(claimed)
}

fn spellings(folder: Option<PathBuf>) -> Vec<Bytes> {
    let given = folder
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.components().collect::<PathBuf>());
    let resolved = given
        .as_deref()
        .and_then(|folder: &Path| dunce::canonicalize(folder).ok());
    let mut spellings: Vec<_> = given
        .into_iter()
        .chain(resolved)
        .map(Bytes::from_os)
        .collect();
    spellings.dedup();
    spellings
}

/// macOS ends `TMPDIR` with a slash, which `$TMPDIR/name` then doubles.
fn temporary_spellings(folder: PathBuf) -> Vec<Bytes> {
    let as_given = Bytes::from_os(&folder);
    let mut spellings = spellings(Some(folder));
    if !spellings.is_empty() && as_given.ends_with(b"/") {
        spellings.push(as_given);
    }
    spellings
}

fn distinct(names: impl IntoIterator<Item = Option<OsString>>) -> Vec<Bytes> {
    let mut distinct = Vec::new();
    for name in names.into_iter().flatten().map(Bytes::from_os) {
        if !name.is_empty() && !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    distinct
}

/// `hostname -s` leaves out the domain.
fn host_names() -> Vec<Bytes> {
    let full = os::host_name();
    let text = full.as_ref().and_then(|name| name.to_str());
    let short = text
        .and_then(|name| name.split('.').next())
        .map(OsString::from);
    distinct([setting("HOSTNAME"), full, short])
}

pub fn places() -> Places {
    let temporary = if cfg!(unix) && setting("TMPDIR").is_none() {
        "/tmp".into()
    } else {
        env::temp_dir()
    };
    Places {
        workdir: spellings(logical_cwd().or_else(|| env::current_dir().ok())),
        home: spellings(
            setting("HOME")
                .or_else(|| setting("USERPROFILE"))
                .map(PathBuf::from),
        ),
        tmpdir: temporary_spellings(temporary),
        user: distinct([setting("USER"), setting("LOGNAME"), os::user_name()]),
        host: host_names(),
        ..Places::default()
    }
}

/// The time since the Unix epoch.
pub fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub const RESULTS_VARIABLE: &str = "CLI_REPLAY_RESULTS";
