//! Folders that a scenario knows by a name, since their paths differ between machines.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use crate::domain::files::{FileView, resolve};
use crate::domain::system::{Environment, Places, REPOSITORY};
use crate::domain::text::{Bytes, is_identifier};

/// Patterns give these words a meaning of their own.
const RESERVED: [&str; 3] = ["any", "rest", "capture"];
pub const REPOSITORY_MARKS: [&str; 3] = [".git", ".hg", ".jj"];

/// Each name with its path, which counts from the working folder. A replay must be told a path
/// that is `None`.
pub type Dirs = BTreeMap<String, Option<Bytes>>;

/// The value of a `--dir` flag.
#[derive(Clone, Debug)]
pub struct NamedFolder {
    pub name: String,
    pub path: Bytes,
}

#[derive(Debug, thiserror::Error)]
pub enum DirError {
    #[error("expected NAME=PATH")]
    Form,
    #[error("the name {0:?} must match [a-zA-Z_][a-zA-Z0-9_]*")]
    Name(String),
    #[error("the name {0} is reserved")]
    Reserved(String),
    #[error("the scenario needs the folder {0}; pass --dir {0}=PATH, or set {0}")]
    Missing(String),
}

pub fn check_dir_name(name: &str) -> Result<(), DirError> {
    let is_built_in = name.starts_with("CLI_REPLAY_") && name != REPOSITORY;
    if !is_identifier(name) {
        Err(DirError::Name(name.into()))
    } else if is_built_in || RESERVED.contains(&name) {
        Err(DirError::Reserved(name.into()))
    } else {
        Ok(())
    }
}

impl FromStr for NamedFolder {
    type Err = DirError;

    fn from_str(text: &str) -> Result<Self, DirError> {
        let Some((name, path)) = text.split_once('=').filter(|(_, path)| !path.is_empty()) else {
            return Err(DirError::Form);
        };
        check_dir_name(name)?;
        Ok(Self {
            name: name.into(),
            path: path.into(),
        })
    }
}

impl NamedFolder {
    /// What a scenario keeps of it. An absolute path belongs to one machine.
    pub fn portable_path(&self) -> Option<Bytes> {
        (!self.path.path().has_root()).then(|| self.path.clone())
    }
}

/// Adds the named folders to the places. A flag outranks the environment, and that the scenario.
pub fn with_dirs(
    places: &Places,
    dirs: &Dirs,
    flags: &[NamedFolder],
    environment: &dyn Environment,
    view: &dyn FileView,
) -> Result<Places, DirError> {
    let mut named = BTreeMap::new();
    for NamedFolder { name, path } in flags {
        named.insert(name.clone(), spellings(places, path, view));
    }
    for (name, default) in dirs {
        if named.contains_key(name) {
            continue;
        }
        let from_environment = environment.var(name).filter(|path| !path.is_empty());
        let Some(path) = from_environment.or(default.clone()) else {
            return Err(DirError::Missing(name.clone()));
        };
        named.insert(name.clone(), spellings(places, &path, view));
    }
    Ok(Places {
        named,
        ..places.clone()
    })
}

/// The repository that the working folder lies in, unless that is its top. One that holds the home
/// folder is for dot files, and no project.
pub fn repository_above(places: &Places, view: &dyn FileView) -> Option<NamedFolder> {
    let workdir = places.workdir.last()?.path();
    let mut way_up = Vec::new();
    for folder in workdir.ancestors() {
        let holds = |home: &Bytes| home.path().starts_with(folder);
        if places.home.iter().any(holds) {
            return None;
        }
        let has = |mark: &&str| view.state(&folder.join(mark)).is_some();
        if REPOSITORY_MARKS.iter().any(has) {
            return (!way_up.is_empty()).then(|| NamedFolder {
                name: REPOSITORY.into(),
                path: way_up.join("/").into(),
            });
        }
        way_up.push("..");
    }
    None
}

/// The repository around the working folder, or else that folder, with links resolved.
pub fn project_root(places: &Places, view: &dyn FileView) -> Option<Bytes> {
    let workdir = places.workdir.last()?;
    let Some(repository) = repository_above(places, view) else {
        return Some(workdir.clone());
    };
    Some(Bytes::from_os(without_dots(
        &workdir.path().join(repository.path.path()),
    )))
}

fn spellings(places: &Places, path: &Bytes, view: &dyn FileView) -> Vec<Bytes> {
    let mut spellings = Vec::new();
    for workdir in &places.workdir {
        let joined = workdir.path().join(path.path());
        let Ok(real) = resolve(view, &joined) else {
            continue;
        };
        // A shell's `cd ..` drops a name, where the system would first follow its link.
        let as_typed = without_dots(&joined);
        if resolve(view, &as_typed).is_ok_and(|other| other == real) {
            spellings.push(Bytes::from_os(as_typed));
        }
        spellings.push(Bytes::from_os(real));
    }
    let mut distinct = Vec::new();
    for spelling in spellings {
        if !distinct.contains(&spelling) {
            distinct.push(spelling);
        }
    }
    distinct
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
