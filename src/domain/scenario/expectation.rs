//! The half of a step that decides whether a call is its own.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::criteria::{Data, FileCheck, FileCriterion, Flag};
use super::meta::Meta;
use super::response::Content;
use crate::domain::text::{Bytes, command_line, command_of};

/// In `unset_env`, this stands for each watched variable that the step does not name.
pub const OTHER_VARIABLES: &str = "*";

/// A test runner makes the calls from the step with this id on while it cleans up after its test.
pub const TEARDOWN_ID: &str = "teardown";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    pub id: Option<String>,
    pub argv: Vec<Bytes>,
    /// The elements of `argv` at these positions are compared as data. Their text is only for show.
    pub json_arguments: BTreeMap<usize, serde_json::Value>,
    pub flags: Vec<Flag>,
    pub stdin: Option<Content>,
    pub stdin_data: Option<Data>,
    /// It is `Sha256`, `Members` or `Nonempty`.
    pub stdin_check: Option<FileCheck>,
    pub cwd: Option<Bytes>,
    pub env: BTreeMap<String, Bytes>,
    pub unset_env: BTreeSet<String>,
    pub files: Vec<FileCriterion>,
    /// A starting session notes here the digest of each path that must stay unchanged.
    pub files_at_start: BTreeMap<String, String>,
    pub calls: Bounds,
    pub group: Option<Group>,
    /// Within a group, the steps of one chain keep their order.
    pub chains: Vec<String>,
}

impl Expectation {
    pub fn command(&self) -> &[u8] {
        command_of(&self.argv)
    }

    pub fn shares_group_with(&self, other: &Self) -> bool {
        match (&self.group, &other.group) {
            (Some(own), Some(others)) => own.number == others.number,
            _ => false,
        }
    }

    pub fn shares_chain_with(&self, other: &Self) -> bool {
        self.chains.iter().any(|chain| other.chains.contains(chain))
    }

    /// `[group:NAME] `, or nothing.
    pub fn group_prefix(&self) -> String {
        self.group.as_ref().map_or(String::new(), |group| {
            format!("[group:{}] ", Bytes::from(&*group.name))
        })
    }

    pub fn label(&self) -> String {
        self.group_prefix() + &command_line(&self.words())
    }

    /// The patterns of `argv`, and then those of the flags.
    pub fn words(&self) -> Vec<Bytes> {
        let mut words = self.argv.clone();
        words.extend(self.flags.iter().flat_map(Flag::words));
        words
    }

    pub fn reads_stdin(&self) -> bool {
        self.stdin.is_some() || self.stdin_data.is_some() || self.stdin_check.is_some()
    }

    /// Adds the criteria that `meta` has for every step. A forbidden call stays forbidden without them.
    pub fn take_shared_criteria(&mut self, meta: &Meta) {
        if self.is_forbidden() {
            return;
        }
        if self.cwd.is_none() {
            self.cwd = meta.cwd.clone();
        }
        for (name, pattern) in &meta.match_env {
            if !self.env.contains_key(name) && !self.unset_env.contains(name) {
                self.env.insert(name.clone(), pattern.clone());
            }
        }
    }

    pub fn is_forbidden(&self) -> bool {
        !self.calls.has_room(0)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// Counts groups from 1; names need not be unique.
    pub number: u32,
    pub name: String,
}

impl Group {
    /// A name that came from the number follows it.
    pub fn renumber(&mut self, number: u32) {
        if *self == Self::unnamed(self.number) {
            *self = Self::unnamed(number);
        }
        self.number = number;
    }

    pub fn unnamed(number: u32) -> Self {
        Self {
            number,
            name: format!("group-{number}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub min: u64,
    /// `None` is unlimited.
    pub max: Option<u64>,
}

impl Default for Bounds {
    fn default() -> Self {
        Self {
            min: 1,
            max: Some(1),
        }
    }
}

impl Bounds {
    pub fn exactly(count: u64) -> Self {
        Self {
            min: count,
            max: Some(count),
        }
    }

    pub fn has_room(self, count: u64) -> bool {
        self.max.is_none_or(|max| count < max)
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.max {
            Some(max) => write!(out, "min: {}, max: {max}", self.min),
            None => write!(out, "min: {}, max: unlimited", self.min),
        }
    }
}
