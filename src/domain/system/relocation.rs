//! The surroundings of a run, carried over to a copy of its folder.

use bstr::ByteSlice;

use super::environment::Environment;
use crate::domain::text::{Bytes, stands_apart};

pub struct Relocation {
    /// The spellings of the original folder.
    pub from: Vec<Bytes>,
    pub to: Bytes,
}

impl Relocation {
    /// The text with the copy in the place of each mention of the original.
    pub fn apply(&self, text: &[u8]) -> Bytes {
        let continues_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
        let mut moved = Vec::new();
        let mut at = 0;
        while at < text.len() {
            let is_here = |folder: &&Bytes| {
                text[at..].starts_with_str(&***folder)
                    && stands_apart(text, &(at..at + folder.len()), continues_name)
            };
            if let Some(folder) = self.from.iter().find(is_here) {
                moved.extend_from_slice(&self.to);
                at += folder.len();
            } else {
                moved.push(text[at]);
                at += 1;
            }
        }
        Bytes(moved)
    }

    /// The variables that point into the original, with their new values. The intercepts, the home
    /// folder and the temporary one stay where they are.
    pub fn variables(&self, environment: &dyn Environment) -> Vec<(String, Bytes)> {
        let mut changed = Vec::new();
        for (name, value) in environment.vars() {
            let upper = name.to_ascii_uppercase();
            let stays =
                ["PATH", "HOME", "TMPDIR", "PWD", "CLI_REPLAY_STATE_DIR"].contains(&&*upper);
            let moved = self.apply(&value);
            if !stays && moved != value {
                changed.push((name, moved));
            }
        }
        changed
    }
}

/// An environment in which some variables have other values.
pub struct Overlay<'a> {
    pub base: &'a dyn Environment,
    pub changes: &'a [(String, Bytes)],
}

impl Environment for Overlay<'_> {
    fn var(&self, name: &str) -> Option<Bytes> {
        match self.changes.iter().find(|(changed, _)| changed == name) {
            Some((_, value)) => Some(value.clone()),
            None => self.base.var(name),
        }
    }

    fn vars(&self) -> Vec<(String, Bytes)> {
        let mut variables = self.base.vars();
        variables.retain(|(name, _)| self.changes.iter().all(|(changed, _)| changed != name));
        variables.extend(self.changes.iter().cloned());
        variables
    }
}
