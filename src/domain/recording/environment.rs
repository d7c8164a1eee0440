//! Which variables a recording watches and what it says of them, and the folder that a step must be
//! called from.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::observed::call::{CallStart, RecordedCall, RunFacts};
use super::values::evidence::TextPlace;
use super::values::generalise::Generaliser;
use super::values::temporary::temporary_paths;
use crate::domain::pattern::ANY;
use crate::domain::redaction::{Redactor, Secret, SecretOrigin, is_named_like_secret};
use crate::domain::scenario::{
    EnvSetting, Expectation, Meta, OTHER_VARIABLES, REMOTE, SECRET_PLACEHOLDER, SLEEP, Selection,
    WatchList, describes_machine,
};
use crate::domain::system::respelt;
use crate::domain::text::{Bytes, Glob, stands_apart};

/// These pick what a tool acts on, and hold nothing private. The manual links to the list.
pub const TARGETS: [&str; 11] = [
    "AWS_DEFAULT_PROFILE",
    "AWS_DEFAULT_REGION",
    "AWS_PROFILE",
    "AWS_REGION",
    "CLOUDSDK_ACTIVE_CONFIG_NAME",
    "CLOUDSDK_COMPUTE_REGION",
    "CLOUDSDK_COMPUTE_ZONE",
    "CLOUDSDK_CORE_PROJECT",
    "DOCKER_CONTEXT",
    "HELM_NAMESPACE",
    "TF_WORKSPACE",
];

/// An agent that the script starts gets other values for these in every run.
const FLEETING_ENDINGS: [&str; 2] = ["_PID", "_SOCK"];

/// `@remote`, the variables named after each recorded command, and the globs that were asked for.
pub fn watched_entries(meta: &Meta, calls: &[RecordedCall]) -> Vec<String> {
    let mut prefixes = BTreeSet::new();
    for name in Selection(&meta.intercept)
        .names()
        .filter(|name| *name != SLEEP)
    {
        prefixes.insert(glob_for(name.as_bytes()));
    }
    for call in calls
        .iter()
        .filter(|call| *call.start.argv[0] != *SLEEP.as_bytes())
    {
        prefixes.insert(glob_for(&call.start.argv[0]));
    }
    let mut entries = vec![REMOTE.to_owned()];
    for entry in prefixes.iter().chain(&meta.watch_env) {
        if !entries.contains(entry) {
            entries.push(entry.clone());
        }
    }
    entries
}

fn glob_for(command: &[u8]) -> String {
    let mut glob = String::new();
    for byte in command {
        if byte.is_ascii_alphanumeric() {
            glob.push(byte.to_ascii_uppercase().into());
        } else {
            glob.push('_');
        }
    }
    glob + "_*"
}

pub struct WatchedVariables<'a> {
    run: &'a RunFacts,
    redactor: &'a Redactor,
    watch: WatchList,
    settings: BTreeMap<String, EnvSetting>,
}

impl<'a> WatchedVariables<'a> {
    pub fn new(
        entries: &[String],
        calls: &[RecordedCall],
        run: &'a RunFacts,
        redactor: &'a Redactor,
    ) -> Self {
        let mut watched = Self {
            run,
            redactor,
            watch: WatchList::new(entries),
            settings: BTreeMap::new(),
        };
        for name in TARGETS {
            if let Some(value) = run.environment.get(name)
                && !watched.is_secret(name, value)
            {
                watched
                    .settings
                    .insert(name.into(), EnvSetting::Value(value.clone()));
            }
        }
        for call in calls {
            for name in call.start.changed_variables.keys() {
                watched.keep_unset(name);
            }
        }
        watched
    }

    /// Where the variable is set, `${NAME:-other}` would give another value than it gave here.
    fn keep_unset(&mut self, name: &str) {
        if self.watch.covers(name) && !self.run.environment.contains_key(name) {
            self.settings.insert(name.into(), EnvSetting::Unset);
        }
    }

    fn is_secret(&self, name: &str, value: &[u8]) -> bool {
        self.has_secret_name(name, value) || !self.redactor.find(value).is_empty()
    }

    fn has_secret_name(&self, name: &str, value: &[u8]) -> bool {
        self.redactor.detectors
            && is_named_like_secret(name, value)
            && !self.redactor.is_kept(value)
    }

    pub fn add_criteria(
        &self,
        start: &CallStart,
        generaliser: &mut Generaliser,
        expectation: &mut Expectation,
    ) {
        for (name, value) in &start.changed_variables {
            let is_watched = self.watch.covers(name);
            if describes_machine(name) && !is_watched {
                continue;
            }
            if let Some(value) = value {
                let value = generaliser.evidence.as_replayed(value);
                generaliser.place = Some(TextPlace::of_variable(name, value));
                let pattern = self.pattern(name, value, generaliser);
                generaliser.place = None;
                expectation.env.insert(name.clone(), pattern);
            } else if is_watched {
                expectation.unset_env.insert(name.clone());
            }
        }
        if self.was_cleared(start) {
            expectation.unset_env = [OTHER_VARIABLES.into()].into();
        }
    }

    /// After `env -i`, a call lacks the watched variables of any machine, not only of this one.
    fn was_cleared(&self, start: &CallStart) -> bool {
        let (watched, others): (Vec<_>, Vec<_>) = self
            .run
            .environment
            .keys()
            .partition(|name| self.watch.covers(name));
        let changes = &start.changed_variables;
        let unset = others
            .iter()
            .filter(|name| changes.get(**name) == Some(&None));
        2 * unset.count() > others.len() && watched.iter().all(|name| changes.contains_key(*name))
    }

    fn pattern(&self, name: &str, value: &[u8], generaliser: &mut Generaliser) -> Bytes {
        if FLEETING_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
            return ANY.into();
        }
        let mut secrets = self.redactor.find(value);
        if secrets.is_empty() && self.has_secret_name(name, value) {
            let whole = Secret::new(0..value.len(), SecretOrigin::SecretName(name.into()));
            secrets.push(Secret {
                text: value.into(),
                ..whole
            });
        }
        if secrets.is_empty()
            && let Some((before, after)) = self.around_inherited(name, value)
        {
            let before = generaliser.pattern(before, &[]);
            let after = generaliser.pattern(after, &[]);
            return Bytes([&before, ANY.as_bytes(), &after].concat());
        }
        generaliser.pattern(value, &secrets)
    }

    /// In `FLAGS="$FLAGS -v"` only what the script added is the same on every machine.
    fn around_inherited<'v>(&self, name: &str, value: &'v [u8]) -> Option<(&'v [u8], &'v [u8])> {
        let inherited = self.run.environment.get(name)?;
        let start = value.find(&**inherited)?;
        let span = start..start + inherited.len();
        let is_whole = stands_apart(value, &span, |byte| !b" :;,".contains(byte));
        let is_kept = is_whole && !span.is_empty() && !self.settings.contains_key(name);
        is_kept.then(|| (&value[..span.start], &value[span.end..]))
    }

    /// The value of a variable of `run.env`.
    pub fn given(&self, name: &str, value: &Bytes, generaliser: &mut Generaliser) -> Bytes {
        let secrets = self.redactor.find(value);
        let is_whole = secrets
            .first()
            .is_some_and(|secret| secret.span.len() == value.len());
        if is_whole || self.has_secret_name(name, value) {
            generaliser.redacted.insert(format!("${name}"));
            return placeholder_for(name);
        }
        generaliser.given_text(value, &secrets)
    }

    /// `used_secrets` names the variables whose values the criteria stand for.
    pub fn settings(
        &self,
        used_secrets: &BTreeSet<String>,
        redact_env: &[Glob],
    ) -> BTreeMap<String, EnvSetting> {
        let machine = &self.run.environment;
        let used_values: Vec<_> = used_secrets
            .iter()
            .flat_map(|name| machine.get(name))
            .collect();
        let mut placeholders = BTreeMap::new();
        for (name, value) in machine {
            let is_read = used_values.contains(&value);
            let is_secret = self.has_secret_name(name, value)
                || redact_env.iter().any(|glob| glob.matches(name));
            if is_read && (is_secret || used_secrets.contains(name)) {
                let placeholder = EnvSetting::Default(placeholder_for(name));
                // A glob may match a variable that no scenario can set, such as PATH.
                if placeholder.check(name).is_ok() {
                    placeholders.insert(name.clone(), placeholder);
                }
            }
        }
        placeholders.extend(self.settings.clone());
        placeholders
    }
}

/// It is `None` for the working folder, which `meta.cwd` asks for.
pub fn cwd_criterion(
    cwd: &Bytes,
    run: &RunFacts,
    redactor: &Redactor,
    generaliser: &mut Generaliser,
) -> Option<Bytes> {
    let workdir = &run.places.workdir;
    if workdir.contains(cwd) {
        return None;
    }
    // A shell spells a temporary folder as `TMPDIR` does, and the system without its links.
    let cwd = respelt(cwd, &run.places.tmpdir)
        .filter(|_| is_temporary(cwd, run))
        .unwrap_or(cwd.clone());
    if generaliser.is_exact()
        && let Some(pattern) = generaliser.under_place(&cwd)
    {
        return Some(pattern);
    }
    Some(generaliser.pattern(&cwd, &redactor.find(&cwd)))
}

fn is_temporary(folder: &Bytes, run: &RunFacts) -> bool {
    !temporary_paths(folder, &run.places).is_empty()
}

fn placeholder_for(name: &str) -> Bytes {
    format!("{SECRET_PLACEHOLDER}{name}").into()
}
