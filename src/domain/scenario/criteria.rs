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
    #[serde(default, skip_serializing_if = "Access::is_any")]
    pub access: Access,
}

/// The parts of a mode that git keeps or that a script must ask for. The rest follows the user's umask.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Access {
    pub is_executable: bool,
    pub is_private: bool,
}

impl Access {
    pub fn of_mode(mode: u32) -> Self {
        const OWNER_RUNS: u32 = 0o100;
        const OPEN_TO_OTHERS: u32 = 0o077;
        Self {
            is_executable: mode & OWNER_RUNS != 0,
            is_private: mode & OPEN_TO_OTHERS == 0,
        }
    }

    pub fn is_any(&self) -> bool {
        *self == Self::default()
    }

    pub fn shared_with(self, other: Self) -> Self {
        Self {
            is_executable: self.is_executable && other.is_executable,
            is_private: self.is_private && other.is_private,
        }
    }

    /// The fields that a scenario sets for it.
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        let executable = self.is_executable.then_some("executable");
        executable
            .into_iter()
            .chain(self.is_private.then_some("private"))
    }
}

impl FileCriterion {
    pub fn new(path: Bytes, check: FileCheck) -> Self {
        let access = Access::default();
        Self {
            path,
            check,
            access,
        }
    }

    /// Whether it asks that a path which a call was given is gone.
    pub fn is_clean_up(&self) -> bool {
        self.check == FileCheck::Absent && self.path.starts_with(b"{{ .capture.")
    }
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
    /// It is an archive of exactly these files. The one file of a gzip stream is called `-`.
    Members(Vec<FileCriterion>),
    /// It is a link whose own text fits this pattern.
    Link(Bytes),
    Exists,
    Nonempty,
    Absent,
    Unchanged,
}

impl FileCheck {
    pub fn fixture_paths(&mut self) -> Vec<&mut Bytes> {
        match self {
            Self::From(path) => vec![path],
            Self::Members(members) => {
                let checks = members.iter_mut().map(|member| &mut member.check);
                checks.flat_map(Self::fixture_paths).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn patterns(&mut self) -> Vec<&mut Bytes> {
        match self {
            Self::Content(pattern) | Self::Link(pattern) => vec![pattern],
            Self::Names(names) => names.iter_mut().collect(),
            Self::Members(members) => {
                let mut patterns = Vec::new();
                for FileCriterion { path, check, .. } in members {
                    patterns.push(path);
                    patterns.extend(check.patterns());
                }
                patterns
            }
            _ => Vec::new(),
        }
    }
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
            Self::Members(members) => {
                let paths = Vec::from_iter(members.iter().map(|member| member.path.to_string()));
                write!(out, "members: [{}]", paths.join(", "))
            }
            Self::Link(pattern) => write!(out, "link: {pattern}"),
            Self::Exists => out.write_str("exists: true"),
            Self::Nonempty => out.write_str("nonempty: true"),
            Self::Absent => out.write_str("absent: true"),
            Self::Unchanged => out.write_str("unchanged: true"),
        }
    }
}
