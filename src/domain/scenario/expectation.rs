//! The half of a step that decides whether a call is its own.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::response::Content;
use super::source::Line;
use crate::domain::text::{Bytes, command_line, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Expectation {
    pub line: Line,
    pub argv: Vec<Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    pub stdin: Option<Content>,
    #[serde(skip_serializing_if = "is_default")]
    pub cwd: Option<Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    pub env: BTreeMap<String, Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    pub calls: Bounds,
    #[serde(skip_serializing_if = "is_default")]
    pub group: Option<Group>,
    /// Within a group, the steps of one chain keep their order.
    #[serde(skip_serializing_if = "is_default")]
    pub chain: Option<String>,
}

impl Expectation {
    pub fn command(&self) -> &[u8] {
        self.argv.first().map_or(&[], |name| name)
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
