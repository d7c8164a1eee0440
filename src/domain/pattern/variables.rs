//! What `{{ .name }}` stands for.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::domain::scenario::Meta;
use crate::domain::system::{Environment, HOME, Places, TMPDIR, WORKDIR};
use crate::domain::text::Bytes;

pub fn is_declared(meta: &Meta, name: &str) -> bool {
    meta.vars.contains_key(name) || [WORKDIR, HOME, TMPDIR].contains(&name)
}

pub struct Variables<'a> {
    pub meta: &'a Meta,
    places: &'a Places,
    pub environment: &'a dyn Environment,
    denied: RefCell<BTreeSet<String>>,
}

impl<'a> Variables<'a> {
    pub fn new(meta: &'a Meta, places: &'a Places, environment: &'a dyn Environment) -> Self {
        Self {
            meta,
            places,
            environment,
            denied: RefCell::default(),
        }
    }

    pub fn value(&self, name: &str) -> Bytes {
        self.spellings(name).into_iter().next().unwrap_or_default()
    }

    /// Every text that a pattern accepts for the variable.
    pub fn spellings(&self, name: &str) -> Vec<Bytes> {
        match (
            self.overridden(name)
                .or_else(|| self.meta.vars.get(name).cloned()),
            name,
        ) {
            (Some(value), _) => vec![value],
            (None, WORKDIR) => self.places.workdir.clone(),
            (None, HOME) => self.places.home.clone(),
            (None, TMPDIR) => self.places.tmpdir.clone(),
            (None, _) => Vec::new(),
        }
    }

    fn overridden(&self, name: &str) -> Option<Bytes> {
        let value = self
            .environment
            .var(name)
            .filter(|value| !value.is_empty())?;
        if !name.starts_with("CLI_REPLAY_")
            && self
                .meta
                .deny_env_vars
                .iter()
                .any(|glob| glob.matches(name))
        {
            self.denied.borrow_mut().insert(name.into());
            return None;
        }
        Some(value)
    }

    /// The folders in which a temporary path may be made. A script may have set its own `TMPDIR`.
    pub fn temporary_folders(&self) -> Vec<Bytes> {
        let own = self
            .environment
            .var("TMPDIR")
            .map(|folder| folder.strip_suffix(b"/").unwrap_or(&folder).into());
        self.spellings(TMPDIR)
            .into_iter()
            .chain(own)
            .chain(["/tmp".into(), "/var/tmp".into()])
            .collect()
    }

    /// The declared or used variables whose value in the environment was withheld.
    pub fn denied(&self) -> BTreeSet<String> {
        self.meta
            .vars
            .keys()
            .for_each(|name| drop(self.overridden(name)));
        self.denied.borrow().clone()
    }
}
