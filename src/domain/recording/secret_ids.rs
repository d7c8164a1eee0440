//! What stands for a secret in a criterion.

use std::collections::{BTreeSet, HashMap};

use bstr::ByteSlice;

use super::call::RunFacts;
use crate::domain::pattern::ANY;
use crate::domain::redaction::{Secret, SecretOrigin};
use crate::domain::text::is_identifier;

#[derive(Default)]
pub struct SecretIds {
    by_value: HashMap<Vec<u8>, usize>,
    count: usize,
    /// The variables whose values a tool has printed.
    printed: BTreeSet<String>,
    /// The variables whose values a call was given.
    pub used: BTreeSet<String>,
}

impl SecretIds {
    pub fn note_printed(&mut self, secrets: &[Secret]) {
        for secret in secrets {
            if let SecretOrigin::SecretName(name) = &secret.origin {
                self.printed.insert(name.clone());
            }
        }
    }

    pub fn part(&mut self, value: &[u8], origin: &SecretOrigin, run: &RunFacts) -> String {
        let SecretOrigin::SecretName(name) = origin else {
            return ANY.into();
        };
        self.used.insert(name.clone());
        // Amid other text `.secret` takes one line, and base64 wraps a long value.
        if value.trim_ascii_end().contains(&b'\n') && !value.starts_with(b"-----BEGIN ") {
            return ANY.into();
        }
        // A value with two sources may be two values in a replay, so its uses cannot be tied.
        let holders = run.environment.values().filter(|held| ***held == *value);
        let has_other_source =
            self.printed.contains(name) || run.sources.contains_str(value) || holders.count() > 1;
        if has_other_source {
            return self.unrelated();
        }
        let is_machines = run
            .environment
            .get(name)
            .is_some_and(|held| **held == *value);
        if is_machines && is_identifier(name) && !run.sources.contains_str(format!("{name}=")) {
            return format!("{{{{ .secret \"{name}\" }}}}");
        }
        let number = *self.by_value.entry(value.into()).or_insert_with(|| {
            self.count += 1;
            self.count
        });
        part_numbered(number)
    }

    /// A part that takes any text that is not empty.
    pub fn unrelated(&mut self) -> String {
        self.count += 1;
        part_numbered(self.count)
    }
}

fn part_numbered(number: usize) -> String {
    format!("{{{{ .secret \"secret{number}\" }}}}")
}
