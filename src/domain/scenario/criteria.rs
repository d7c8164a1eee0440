//! The criteria of a step that go beyond comparing text.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::domain::text::Bytes;

/// An option that may stand anywhere among the arguments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flag {
    /// Every spelling of its name, with the dashes.
    pub names: Vec<String>,
    /// There is one pattern for each value that it takes.
    pub values: Vec<Bytes>,
}

impl Flag {
    /// The flag as a scenario writes it.
    pub fn words(&self) -> Vec<Bytes> {
        let mut words = vec![Bytes::from(self.names.join("|"))];
        words.extend(self.values.iter().cloned());
        words
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DataFormat {
    Json,
    Yaml,
}

impl DataFormat {
    pub fn word(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Yaml => "yaml",
        }
    }
}

/// A document that is compared by what it holds. Its strings are patterns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Data {
    pub format: DataFormat,
    pub value: Value,
}

/// What must be true of a file or a folder when a call is made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileCriterion {
    /// Its variables and captures are filled in, and it counts from the call's folder.
    pub path: Bytes,
    pub check: FileCheck,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileCheck {
    Content(Bytes),
    From(Bytes),
    Data(Data),
    /// The digest is in lower-case hexadecimal.
    Sha256(String),
    /// There is one pattern for each entry of a folder, at any depth.
    Names(Vec<Bytes>),
    Nonempty,
    Absent,
    Unchanged,
}

impl fmt::Display for FileCheck {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Content(pattern) => write!(out, "content: {pattern}"),
            Self::From(fixture) => write!(out, "from: {fixture}"),
            Self::Data(data) => write!(out, "{}: {}", data.format.word(), data.value),
            Self::Sha256(digest) => write!(out, "sha256: {digest}"),
            Self::Names(patterns) => {
                let patterns: Vec<String> = patterns.iter().map(Bytes::to_string).collect();
                write!(out, "names: [{}]", patterns.join(", "))
            }
            Self::Nonempty => out.write_str("nonempty: true"),
            Self::Absent => out.write_str("absent: true"),
            Self::Unchanged => out.write_str("unchanged: true"),
        }
    }
}
