//! What a recorder can find out about who changed the files around a call.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::default_names::is_default_name;
use crate::domain::files::{FileIdentity, Sought};
use crate::domain::scenario::FileEffect;
use crate::domain::system::{Places, temporary_folders};
use crate::domain::text::Bytes;

/// What else of the run is at work at one moment of a call.
#[derive(Default)]
pub struct Company {
    pub has_others: bool,
    /// Another recording, or a process from before this one, may share the working folder.
    pub has_strangers: bool,
    /// These counts change when an ancestor writes something, or another of its children ends.
    pub work: Vec<u64>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Attendance {
    /// Nothing else ran, so whatever changed is the tool's doing.
    #[default]
    Alone,
    Accompanied,
    /// Only what is no part of this run was at work too.
    AmongStrangers,
    /// This system does not tell.
    Unknown,
}

impl Attendance {
    pub fn between(start: Option<&Company>, end: Option<&Company>) -> Self {
        let (Some(start), Some(end)) = (start, end) else {
            return Self::Unknown;
        };
        if start.has_others || end.has_others || start.work != end.work {
            Self::Accompanied
        } else if start.has_strangers || end.has_strangers {
            Self::AmongStrangers
        } else {
            Self::Alone
        }
    }

    /// Whether something besides the tool may have made the entry at this resolved path.
    pub fn leaves_doubt(self, path: &Path, places: &Places) -> bool {
        match self {
            Self::Alone | Self::Unknown => is_in_busy_folder(path, places),
            Self::AmongStrangers => !is_in_own_folder(path, places),
            Self::Accompanied => true,
        }
    }
}

/// Programs outside the run write to these folders all the time.
fn is_in_busy_folder(path: &Path, places: &Places) -> bool {
    let temporary = temporary_folders(&places.tmpdir);
    let mut folders = places.home.iter().chain(&temporary);
    folders.any(|folder| path.parent() == Some(&folder.path()))
}

/// A temporary folder belongs to this run alone if it was named for it, as pytest's `tmp_path` is,
/// or has a made-up name and does not hold the working folder.
fn is_in_own_folder(path: &Path, places: &Places) -> bool {
    let temporary = temporary_folders(&places.tmpdir);
    path.ancestors().skip(1).any(|folder| {
        let is_it = |other: &Bytes| other.path() == folder;
        let holds = |inner: &Bytes| inner.path().starts_with(folder);
        let lies_in = |outer: &Bytes| folder.starts_with(outer.path()) && !is_it(outer);
        if !temporary.iter().any(lies_in) {
            return false;
        }
        if places.named.values().flatten().any(is_it) {
            let holds_deeper = |inner| holds(inner) && !is_it(inner);
            return !places.workdir.iter().any(holds_deeper);
        }
        let name = Bytes::from_os(folder.file_name().unwrap_or_default());
        let is_at_top = |outer: &Bytes| folder.parent() == Some(&outer.path());
        is_default_name(&name)
            && temporary.iter().any(is_at_top)
            && !places.workdir.iter().any(holds)
    })
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct EffectNotes {
    pub attendance: Attendance,
    /// There is one for each of the call's files.
    pub captures: Vec<Capture>,
    pub uncaptured: Vec<Uncaptured>,
    /// The positions of the inputs that another process was writing.
    pub raced_inputs: Vec<usize>,
    /// In a conversation, the tool's changes in the order in which it made them.
    pub timed: Vec<TimedEffect>,
}

/// A change whose content is in the effect itself.
#[derive(Clone, Serialize, Deserialize)]
pub struct TimedEffect {
    /// A replay makes it when this many bytes of output have gone before.
    pub place: u64,
    pub effect: FileEffect,
}

/// The moment at which a conversation changes direction, or ends.
#[derive(Clone, Copy)]
pub struct TurnEnd {
    /// Where the changes of this turn belong, as in [`TimedEffect`].
    pub place: u64,
    /// The tool had answered and wrote nothing more, so the changes are its caller's.
    pub is_callers: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Capture {
    pub sought: Sought,
    pub changed_at: Option<Duration>,
}

/// A change that a replay will not make.
#[derive(Clone, Serialize, Deserialize)]
pub struct Uncaptured {
    pub path: Bytes,
    pub identity: Option<FileIdentity>,
    pub obstacle: Obstacle,
}

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Obstacle {
    TooLarge,
    Unreadable,
    OtherAuthor,
    OutOfReach,
    CallersTurn,
}
