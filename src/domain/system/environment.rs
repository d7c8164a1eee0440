//! The variables and folders of the machine that a session runs on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::text::Bytes;

pub const WORKDIR: &str = "CLI_REPLAY_WORKDIR";
pub const HOME: &str = "CLI_REPLAY_HOME";
pub const TMPDIR: &str = "CLI_REPLAY_TMPDIR";
pub const USER: &str = "CLI_REPLAY_USER";
pub const HOST: &str = "CLI_REPLAY_HOST";
/// The recorder names the repository around the working folder so.
pub const REPOSITORY: &str = "CLI_REPLAY_REPO";

/// Temporary files may be here whatever `TMPDIR` says.
pub const STANDARD_TEMPORARY_FOLDERS: [&str; 2] = ["/tmp", "/var/tmp"];

pub trait Environment {
    fn var(&self, name: &str) -> Option<Bytes>;
    fn vars(&self) -> Vec<(String, Bytes)>;

    /// The working folder as the shell spells it, links unresolved.
    fn logical_cwd(&self) -> Option<Bytes> {
        None
    }
}

/// New values for some variables. One that has none is unset.
pub type VariableChanges = BTreeMap<String, Option<Bytes>>;

/// An environment with some changes.
pub struct Overlay<'a> {
    pub base: &'a dyn Environment,
    pub changes: &'a VariableChanges,
}

impl Environment for Overlay<'_> {
    fn var(&self, name: &str) -> Option<Bytes> {
        match self.changes.get(name) {
            Some(value) => value.clone(),
            None => self.base.var(name),
        }
    }

    fn vars(&self) -> Vec<(String, Bytes)> {
        let mut variables = self.base.vars();
        variables.retain(|(name, _)| !self.changes.contains_key(name));
        for (name, value) in self.changes {
            variables.extend(value.clone().map(|value| (name.clone(), value)));
        }
        variables
    }
}

/// The name of the function that bash exports in this variable. Some vendors' builds end it in `()`.
pub fn exported_function(variable: &str) -> Option<&str> {
    let name = variable.strip_prefix("BASH_FUNC_")?;
    name.strip_suffix("%%").or_else(|| name.strip_suffix("()"))
}

/// The folders and names that differ between machines, as they were when a session began.
/// Links give a folder several spellings; the one that a shell would print comes first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Places {
    pub workdir: Vec<Bytes>,
    pub home: Vec<Bytes>,
    pub tmpdir: Vec<Bytes>,
    /// The folders of `meta.dirs` and `--dir`.
    pub named: BTreeMap<String, Vec<Bytes>>,
    pub user: Vec<Bytes>,
    pub host: Vec<Bytes>,
}

/// These folders and the standard ones, also as macOS spells them once their links are resolved.
pub fn temporary_folders(own: &[Bytes]) -> Vec<Bytes> {
    let mut folders = Vec::new();
    for folder in own
        .iter()
        .cloned()
        .chain(STANDARD_TEMPORARY_FOLDERS.map(Bytes::from))
    {
        let is_linked_on_macos = *folder == *b"/tmp" || folder.starts_with(b"/var/");
        let resolved = is_linked_on_macos.then(|| Bytes([b"/private", &*folder].concat()));
        for spelling in resolved.into_iter().chain([folder]) {
            if !folders.contains(&spelling) {
                folders.push(spelling);
            }
        }
    }
    folders
}

/// A path in a folder that has these spellings, with the first of them.
pub fn respelt(path: &Bytes, spellings: &[Bytes]) -> Option<Bytes> {
    let path = path.path();
    let mut others = spellings.iter().skip(1);
    let below = others.find_map(|folder| path.strip_prefix(folder.path()).ok())?;
    Some(Bytes::from_os(spellings[0].path().join(below)))
}

impl Places {
    /// Each variable with the spellings of its folder, the more particular ones first.
    pub fn folders(&self) -> Vec<(&str, &[Bytes])> {
        let mut folders = Vec::new();
        for (name, spellings) in &self.named {
            if name != REPOSITORY {
                folders.push((name.as_str(), &spellings[..]));
            }
        }
        folders.push((WORKDIR, &self.workdir));
        if let Some(spellings) = self.named.get(REPOSITORY) {
            folders.push((REPOSITORY, spellings));
        }
        folders.push((TMPDIR, &self.tmpdir));
        folders.push((HOME, &self.home));
        folders
    }
}

#[cfg(test)]
impl<const N: usize> Environment for [(&str, &str); N] {
    fn var(&self, name: &str) -> Option<Bytes> {
        self.iter()
            .find(|(key, _)| *key == name)
            .map(|&(_, value)| value.into())
    }

    fn vars(&self) -> Vec<(String, Bytes)> {
        self.iter()
            .map(|&(name, value)| (name.into(), value.into()))
            .collect()
    }
}
