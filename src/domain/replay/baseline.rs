//! How things stood when a session began.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::domain::redaction::Fingerprints;
use crate::domain::scenario::{Meta, WatchList};
use crate::domain::system::Environment;
use crate::domain::text::{Bytes, digest_of};

/// Values are kept as digests, since some of them are secrets.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Baseline {
    /// A file whose time is later than this has changed during the session.
    pub began: Duration,
    watched: BTreeMap<String, String>,
    /// What each variable of `meta.vars` stood for.
    declared: BTreeMap<String, String>,
    pub(crate) secrets: Fingerprints,
}

impl Baseline {
    /// `environment` is that of the starting process, to which `meta.env` is yet to be applied.
    pub fn of(meta: &Meta, environment: &dyn Environment, began: Duration) -> Self {
        let mut baseline = Self {
            began,
            ..Self::default()
        };
        let given = environment_for_script(meta, environment);
        let salt = began.as_nanos().to_string();
        baseline.secrets = Fingerprints::of(&meta.redact_env, environment, salt);
        let watch = WatchList::new(&meta.watch_env);
        for (name, value) in given.iter().filter(|(name, _)| watch.covers(name)) {
            baseline.watched.insert(name.clone(), digest_of(value));
        }
        for (name, default) in &meta.vars {
            let value = given.get(name).filter(|value| !value.is_empty());
            baseline
                .declared
                .insert(name.clone(), digest_of(value.unwrap_or(default)));
        }
        baseline
    }

    /// The watched variables that are no longer as they were.
    pub fn changed_variables(&self, meta: &Meta, environment: &dyn Environment) -> Vec<String> {
        if meta.watch_env.is_empty() {
            return Vec::new();
        }
        let watch = WatchList::new(&meta.watch_env);
        let mut changed = Vec::new();
        for (name, value) in environment.vars() {
            if watch.covers(&name) && self.watched.get(&name) != Some(&digest_of(&value)) {
                changed.push(name);
            }
        }
        let removed = self
            .watched
            .keys()
            .filter(|name| environment.var(name).is_none());
        changed.extend(removed.cloned());
        changed.sort();
        changed
    }

    pub fn had(&self, name: &str) -> bool {
        self.watched.contains_key(name)
    }

    /// Whether a declared variable now stands for another value.
    pub fn has_moved(&self, name: &str, value: &[u8]) -> bool {
        self.declared
            .get(name)
            .is_some_and(|digest| *digest != digest_of(value))
    }
}

/// The variables of the starting process, with `meta.env` applied.
pub fn environment_for_script(
    meta: &Meta,
    environment: &dyn Environment,
) -> BTreeMap<String, Bytes> {
    let mut variables = BTreeMap::from_iter(environment.vars());
    for (name, setting) in &meta.env {
        if let Some(value) = setting.applied_to(variables.remove(name)) {
            variables.insert(name.clone(), value);
        }
    }
    variables
}
