//! What `{{ .name }}` stands for.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::domain::scenario::Meta;
use crate::domain::system::{
    Environment, HOME, HOST, Places, TMPDIR, USER, WORKDIR, temporary_folders,
};
use crate::domain::text::Bytes;

pub fn is_declared(meta: &Meta, name: &str) -> bool {
    meta.vars.contains_key(name) || meta.dirs.contains_key(name) || BUILT_IN.contains(&name)
}

const BUILT_IN: [&str; 5] = [WORKDIR, HOME, TMPDIR, USER, HOST];

pub struct Variables<'a> {
    pub meta: &'a Meta,
    places: &'a Places,
    pub environment: &'a dyn Environment,
    denied: RefCell<BTreeSet<String>>,
    /// The texts that `.secret` has stood for in this process, with their ids.
    secrets: RefCell<BTreeSet<(String, Bytes)>>,
}

impl<'a> Variables<'a> {
    pub fn new(meta: &'a Meta, places: &'a Places, environment: &'a dyn Environment) -> Self {
        Self {
            meta,
            places,
            environment,
            denied: RefCell::default(),
            secrets: RefCell::default(),
        }
    }

    pub fn value(&self, name: &str) -> Bytes {
        self.spellings(name).into_iter().next().unwrap_or_default()
    }

    /// The value for a template, which follows the caller's environment even in a test.
    pub fn current_value(&self, name: &str) -> Bytes {
        let spellings = self.spellings_with(name, self.overridden(name));
        spellings.into_iter().next().unwrap_or_default()
    }

    /// The declared variables that the environment overrides.
    pub fn overrides(&self) -> BTreeMap<String, Bytes> {
        let names = self.meta.vars.keys().map(String::as_str).chain(BUILT_IN);
        let with_value = |name: &str| Some((name.into(), self.overridden(name)?));
        names.filter_map(with_value).collect()
    }

    /// Every text that a pattern accepts for the variable.
    pub fn spellings(&self, name: &str) -> Vec<Bytes> {
        let overriding = match &self.meta.overrides_at_start {
            Some(values) => values.get(name).cloned(),
            None => self.overridden(name),
        };
        self.spellings_with(name, overriding)
    }

    fn spellings_with(&self, name: &str, overriding: Option<Bytes>) -> Vec<Bytes> {
        if let Some(spellings) = self.places.named.get(name) {
            return spellings.clone();
        }
        if let Some(value) = overriding {
            return vec![value];
        }
        if let Some(value) = self.meta.vars.get(name) {
            return vec![value.clone()];
        }
        match name {
            WORKDIR => self.places.workdir.clone(),
            HOME => self.places.home.clone(),
            TMPDIR => self.places.tmpdir.clone(),
            USER => self.places.user.clone(),
            HOST => self.places.host.clone(),
            _ => Vec::new(),
        }
    }

    /// Every spelling of every folder that a variable names, the longest first.
    pub fn folders(&self) -> Vec<String> {
        let named = self.places.folders().into_iter().map(|(name, _)| name);
        let spellings = named.flat_map(|name| self.spellings(name));
        let mut folders: Vec<String> = spellings
            .filter_map(|folder| folder.text().map(String::from))
            .filter(|folder| folder.len() > 1)
            .collect();
        folders.sort_by_key(|folder| Reverse(folder.len()));
        folders
    }

    /// The value in the environment. One that is withheld is noted for [`Self::denied`].
    fn overridden(&self, name: &str) -> Option<Bytes> {
        let value = self.environment.var(name)?;
        if value.is_empty() {
            return None;
        }
        if self.is_denied(name) {
            self.denied.borrow_mut().insert(name.into());
            return None;
        }
        Some(value)
    }

    fn is_denied(&self, name: &str) -> bool {
        let globs = &self.meta.deny_env_vars;
        !name.starts_with("CLI_REPLAY_") && globs.iter().any(|glob| glob.matches(name))
    }

    /// The folders in which a temporary path may be made. A script may have set its own `TMPDIR`.
    pub fn temporary_folders(&self) -> Vec<Bytes> {
        let mut folders = self.spellings(TMPDIR);
        if let Some(own) = self.environment.var("TMPDIR") {
            folders.push(own.strip_suffix(b"/").unwrap_or(&own).into());
        }
        temporary_folders(&folders)
    }

    pub fn note_secret(&self, id: &str, value: &Bytes) {
        self.secrets.borrow_mut().insert((id.into(), value.clone()));
    }

    pub fn secrets(&self) -> Vec<(String, Bytes)> {
        self.secrets.borrow().iter().cloned().collect()
    }

    /// The declared or used variables whose value in the environment was withheld.
    pub fn denied(&self) -> BTreeSet<String> {
        // A look-up notes a denial, so this adds the declared variables that nothing has read.
        for name in self.meta.vars.keys() {
            self.overridden(name);
        }
        self.denied.borrow().clone()
    }
}
