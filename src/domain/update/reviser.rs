//! What the parts of a revision work from, and why one may be refused.

use std::collections::BTreeMap;

use super::align::Placing;
use super::captures::Binding;
use super::patcher::{Contents, Patcher};
use crate::domain::files::FileIdentity;
use crate::domain::pattern::{Variables, YamlReader};
use crate::domain::recording::{Composition, KnownCaptures, LeftFile};
use crate::domain::replay::Entry;
use crate::domain::scenario::{Scenario, Step};
use crate::domain::system::{AdapterError, Streams};
use crate::domain::text::Bytes;

#[derive(Debug, thiserror::Error)]
pub enum ReviseError {
    #[error(
        "the script no longer calls {call}, but the branch {branch:?} starts at that step; move or remove the branch"
    )]
    BranchLosesStep { branch: String, call: String },
    #[error("the command's {0} no longer fits expect, and is too large to write there")]
    OutputTooLarge(&'static str),
    #[error(
        "{loss}, perhaps only because {call} got an empty answer; use --record new, or edit the step"
    )]
    MayFollowSilence { loss: String, call: String },
    #[error(transparent)]
    Adapter(#[from] AdapterError),
}

/// A finished run.
pub struct Observed<'a> {
    pub placing: &'a Placing<'a>,
    /// It has one step for each call.
    pub recording: &'a Composition,
    pub known: &'a KnownCaptures,
    pub journal: &'a [Entry],
    /// The output, if `expect` is to follow it.
    pub streams: Option<&'a Streams>,
    /// The content of the files that `expect` is to follow, by their paths as it writes them.
    pub files: &'a BTreeMap<Bytes, Bytes>,
    /// It is there if `expect` is to list all that the command leaves. The recording's list ends with these.
    pub left: Option<&'a [LeftFile]>,
    /// The pipes that were the script's own stdout and stderr.
    pub own_outputs: [Option<FileIdentity>; 2],
    pub variables: &'a Variables<'a>,
    pub contents: Contents<'a>,
    pub yaml: &'a dyn YamlReader,
}

pub struct Reviser<'a> {
    pub run: &'a Observed<'a>,
    pub old: &'a Scenario,
    pub fresh: Vec<Step>,
    pub patcher: Patcher<'a>,
    pub binding: Binding<'a>,
}
