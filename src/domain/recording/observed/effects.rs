//! What a recorder can find out about who changed the files around a call.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::domain::files::{FileView, Sought};
use crate::domain::scenario::{Access, FileEffect};
use crate::domain::system::{Places, temporary_folders};
use crate::domain::text::Bytes;

/// The files that are open for writing around a call, with their links resolved.
#[derive(Default)]
pub struct OpenFiles {
    /// Other processes of the run have these.
    pub elsewhere: BTreeSet<PathBuf>,
    /// An ancestor of the call has these, perhaps for the tool to fill.
    pub inherited: BTreeSet<PathBuf>,
}

/// Whether a program that is no part of the run may have made the entry at this resolved path.
pub fn is_in_doubt(
    path: &Path,
    places: &Places,
    view: &dyn FileView,
    has_other_recording: bool,
) -> bool {
    if has_other_recording {
        !is_in_own_folder(path, places, view)
    } else {
        is_in_busy_folder(path, places)
    }
}

/// Programs outside the run write to these folders all the time.
fn is_in_busy_folder(path: &Path, places: &Places) -> bool {
    let temporary = temporary_folders(&places.tmpdir);
    let mut folders = places.home.iter().chain(&temporary);
    folders.any(|folder| path.parent() == Some(&folder.path()))
}

/// A temporary folder belongs to this run alone if it was named for it, as pytest's `tmp_path` is,
/// or is closed to others as one from `mkdtemp` is, and does not hold the working folder.
fn is_in_own_folder(path: &Path, places: &Places, view: &dyn FileView) -> bool {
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
        let mode = view.state(folder).and_then(|state| state.mode);
        let is_at_top = |outer: &Bytes| folder.parent() == Some(&outer.path());
        mode.is_none_or(|mode| Access::of_mode(mode).is_private)
            && temporary.iter().any(is_at_top)
            && !places.workdir.iter().any(holds)
    })
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct EffectNotes {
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
    /// It came at a time between an answer and the next input, when the caller may have made it.
    pub callers_turn: Option<Range<Duration>>,
}

/// The moment at which a conversation changes direction, or ends.
#[derive(Clone, Copy)]
pub struct TurnEnd {
    /// Where the changes of this turn belong, as in [`TimedEffect`].
    pub place: u64,
    /// When the tool began to answer, if the turn ends because its caller goes on.
    pub answered_at: Option<Duration>,
    pub at: Duration,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Capture {
    /// The whole path, with no link above its last name.
    pub real: Bytes,
    pub sought: Sought,
    pub changed_at: Option<Duration>,
}

/// A change that a replay will not make.
#[derive(Clone, Serialize, Deserialize)]
pub struct Uncaptured {
    pub path: Bytes,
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
