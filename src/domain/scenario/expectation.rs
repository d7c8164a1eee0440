//! The half of a step that decides whether a call is its own.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::response::Content;
use crate::domain::text::{Bytes, command_line, command_of};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expectation {
    pub argv: Vec<Bytes>,
    pub stdin: Option<Content>,
    pub cwd: Option<Bytes>,
    pub env: BTreeMap<String, Bytes>,
    pub calls: Bounds,
    pub group: Option<Group>,
    /// Within a group, the steps of one chain keep their order.
    pub chain: Option<String>,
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

    /// `[group:NAME] `, or nothing.
    pub fn group_prefix(&self) -> String {
        self.group.as_ref().map_or(String::new(), |group| {
            format!("[group:{}] ", Bytes::from(&*group.name))
        })
    }

    pub fn label(&self) -> String {
        self.group_prefix() + &command_line(&self.argv)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// Counts groups from 1; names need not be unique.
    pub number: u32,
    pub name: String,
}

impl Group {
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
