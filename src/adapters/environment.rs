//! This process's environment and folders.

use std::env;
use std::path::{Path, PathBuf};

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
pub fn setting(name: &str) -> Option<std::ffi::OsString> {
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
        ..Places::default()
    }
}
