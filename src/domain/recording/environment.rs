//! Which variables a recording watches, and what it says of them.
//!
//! A call shows only how its variables differ from the machine's. That a script set one to the
//! value that it had anyway, or unset one that was not there, is learnt from the script's text.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::call::{CallStart, RecordedCall, RunFacts};
use super::generalise::Generaliser;
use super::script_text::{assigned_names, expands, has_word};
use crate::domain::pattern::ANY;
use crate::domain::redaction::{Redactor, is_named_like_secret};
use crate::domain::scenario::{
    EnvSetting, Expectation, Meta, OTHER_VARIABLES, REMOTE, Selection, Watch,
};
use crate::domain::text::{Bytes, Glob};

/// These pick what a tool acts on, and hold nothing private. The manual repeats the list.
const TARGETS: [&str; 11] = [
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
    for name in Selection(&meta.intercept).names() {
        prefixes.insert(glob_for(name.as_bytes()));
    }
    for call in calls {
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
    watch: Watch,
    /// The script's files and its command line.
    script: Vec<u8>,
    settings: BTreeMap<String, EnvSetting>,
    /// The script may have set these to the machine's own values, which must not be stored.
    withheld: BTreeSet<String>,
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
            watch: Watch::new(entries),
            script: bstr::join("\n", [&run.sources, &run.command_line]),
            settings: BTreeMap::new(),
            withheld: BTreeSet::new(),
        };
        watched.keep_targets();
        for name in assigned_names(&watched.script) {
            watched.prepare_for_assignment(name);
        }
        for call in calls {
            for name in call.start.changed_variables.keys() {
                watched.keep_unset(name);
            }
        }
        watched
    }

    fn keep_targets(&mut self) {
        for name in TARGETS {
            if expands(&self.script, name) {
                self.keep_unset(name);
            }
            if let Some(value) = self.run.environment.get(name)
                && !self.is_secret(name, value)
            {
                self.settings
                    .insert(name.into(), EnvSetting::Value(value.clone()));
            }
        }
    }

    fn prepare_for_assignment(&mut self, name: String) {
        if !self.watch.covers(&name) || self.settings.contains_key(&name) {
            return;
        }
        let Some(value) = self.run.environment.get(&name) else {
            return self.keep_unset(&name);
        };
        let is_spelt_out = value.is_empty() || has_word(&self.script, value);
        if is_spelt_out && !self.is_secret(&name, value) {
            self.settings.insert(name, EnvSetting::Value(value.clone()));
        } else {
            self.withheld.insert(name);
        }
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
        self.redactor.detectors && is_named_like_secret(name, value)
    }

    pub fn add_criteria(
        &self,
        start: &CallStart,
        generaliser: &mut Generaliser,
        expectation: &mut Expectation,
    ) {
        for name in &self.withheld {
            if !start.changed_variables.contains_key(name) {
                let pattern = generaliser.secret_ids.unrelated();
                expectation.env.insert(name.clone(), pattern.into());
            }
        }
        for (name, value) in &start.changed_variables {
            if !self.watch.covers(name) {
                continue;
            }
            if let Some(value) = value {
                let pattern = self.pattern(name, value, generaliser);
                expectation.env.insert(name.clone(), pattern);
            } else {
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
        let secrets = self.redactor.find(value);
        if secrets.is_empty() && self.has_secret_name(name, value) {
            generaliser.redacted.insert(format!("${name}"));
            return generaliser.secret_ids.unrelated().into();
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
        if inherited.is_empty() || self.settings.contains_key(name) || !expands(&self.script, name)
        {
            return None;
        }
        value.split_once_str(&**inherited)
    }

    /// `used_secrets` names the variables whose values the criteria stand for.
    pub fn into_settings(
        self,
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
            let is_read = used_values.contains(&value) || expands(&self.script, name);
            let is_secret = self.has_secret_name(name, value)
                || redact_env.iter().any(|glob| glob.matches(name));
            let is_used_secret = is_read && is_secret && self.is_left_out(value);
            if is_used_secret || self.withheld.contains(name) {
                let placeholder = EnvSetting::Default(format!("placeholder-for-{name}").into());
                // A glob may match a variable that no scenario can set, such as PATH.
                if placeholder.check(name).is_ok() {
                    placeholders.insert(name.clone(), placeholder);
                }
            }
        }
        placeholders.extend(self.settings);
        placeholders
    }

    /// A value that is too short to be left out stays in the criteria, where no placeholder fits it.
    fn is_left_out(&self, value: &[u8]) -> bool {
        !self.redactor.find(value).is_empty()
    }
}
