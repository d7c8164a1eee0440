//! A scenario laid out so that a call reads only the steps that could take it.
//!
//! Every order is the same machine. A *lane* is a sequence of *blocks*, and a block is a set of
//! steps in any order. `strict` is one lane whose blocks are its steps and groups, `per-command`
//! has such a lane for each command, and `any` is a single block.

use serde::{Deserialize, Serialize};

use crate::domain::scenario::{Expectation, Location};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, stable_hash};
use crate::domain::validation::Reply;

/// Where a step sits in its lane, in step indexes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Placement {
    pub block_start: u32,
    pub block_end: u32,
    /// This many steps of the block have a `min` above zero.
    pub required: u32,
    /// A call can go this far from here: to the end of the next block that has a required step.
    pub reach: u32,
    /// The last required step before this one in its chain, and that step's `min`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<(u32, u64)>,
    /// The same for its further chains.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_after: Vec<(u32, u64)>,
    /// These stand in the place of the steps before it that have twins.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after_twins: Vec<Twins>,
}

/// Equal steps of different chains. Any job may get any of them, so a step that follows one is
/// released while they have had more calls than their followers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Twins {
    pub steps: Vec<u32>,
    pub followers: Vec<u32>,
}

/// All that is needed to decide whether a step takes a call.
#[derive(Clone)]
pub struct PlannedStep {
    pub location: Location,
    pub expectation: Expectation,
    pub placement: Placement,
}

/// The steps of one command among which a call has to be matched, not just looked up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Family<'a> {
    /// Those with patterns in `argv`.
    Patterned(&'a [u8]),
    Stubs(&'a [u8]),
    /// Those that belong under the key with this hash by their arguments, and that stdin tells apart.
    Readers(u64),
}

impl Family<'_> {
    fn hash_with(self, more: &[&[u8]]) -> u64 {
        let key;
        let name: [&[u8]; 2] = match self {
            Self::Patterned(command) => [b"/patterned", command],
            Self::Stubs(command) => [b"/stub", command],
            Self::Readers(hash) => {
                key = hash.to_le_bytes();
                [b"/readers", &key]
            }
        };
        stable_hash(name.iter().chain(more).copied())
    }
}

/// A way to look steps up.
#[derive(Clone, Copy)]
pub enum Key<'a> {
    /// Steps with exactly this `argv` and no patterns in it.
    Literal(&'a [Bytes]),
    /// Steps of the family that any call of their command might fit.
    Unmarked(Family<'a>),
    /// Steps of the family that fit only a call with this text in it.
    Marked(Family<'a>, &'a [u8]),
    /// The first step of the family that has a mark. Of readers it has all, for a call whose stdin is unread.
    HasMarks(Family<'a>),
    /// The first step of the family whose mark has this length.
    MarkLength(Family<'a>, u8),
    /// The first step of this command.
    Lane(&'a [u8]),
    /// Steps of this command with `max: 0`.
    Forbidden(&'a [u8]),
}

impl Key<'_> {
    pub fn hash(self) -> u64 {
        match self {
            Key::Literal(argv) => stable_hash(argv.iter().map(|argument| &**argument)),
            Key::Unmarked(family) => family.hash_with(&[]),
            Key::Marked(family, mark) => family.hash_with(&[b"mark", mark]),
            Key::HasMarks(family) => family.hash_with(&[b"marks"]),
            Key::MarkLength(family, length) => family.hash_with(&[b"length", &[length]]),
            Key::Lane(command) => stable_hash([b"/lane", command]),
            Key::Forbidden(command) => stable_hash([b"/forbidden", command]),
        }
    }
}

/// The steps of a valid scenario, read one at a time. Its stubs have the indexes after them.
pub trait Plan {
    fn stub_count(&self) -> u32;
    fn step_count(&self) -> u32;
    fn step(&self, step: u32) -> Result<PlannedStep, AdapterError>;
    fn reply(&self, step: u32) -> Result<Reply, AdapterError>;
    /// The first step at or after `from` that is indexed under the hash of a [`Key`].
    fn next_indexed(&self, key: u64, from: u32) -> Result<Option<u32>, AdapterError>;
}
