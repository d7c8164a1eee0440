//! Follows the files around a conversation from turn to turn, to tell who changed each and when.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::effects::{TimedEffect, TurnEnd};
use crate::domain::files::{Change, FileKind, FileState, FileView};
use crate::domain::scenario::{FileEffect, FileSource};
use crate::domain::text::Bytes;

/// Each turn looks at all that has changed so far, so a tool that unpacks a tree is not followed.
const MOST_ENTRIES: usize = 256;
const LARGEST_FILE: u64 = 256 << 10;
const MOST_BYTES: usize = 16 << 20;

/// What is at a path. It has no state once it is removed.
#[derive(PartialEq)]
struct Version {
    state: Option<FileState>,
    /// File times are coarse, and a turn may be shorter than their tick.
    content: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct FileTimeline {
    latest: BTreeMap<PathBuf, Version>,
    timed: Vec<TimedEffect>,
    /// These are too large to stand in an event, and are written before the conversation.
    untimed: BTreeSet<PathBuf>,
    bytes: usize,
    is_given_up: bool,
}

impl FileTimeline {
    pub fn is_followed(&self) -> bool {
        !self.is_given_up
    }

    /// `changes` are all those since the call began.
    pub fn end_turn(&mut self, turn: TurnEnd, changes: &[Change], view: &dyn FileView, cwd: &Path) {
        self.is_given_up |= changes.len() > MOST_ENTRIES || self.bytes > MOST_BYTES;
        if self.is_given_up {
            return;
        }
        let mut now = BTreeMap::new();
        // What the call made and has removed again is no longer among its changes.
        for path in self
            .latest
            .keys()
            .filter(|path| view.state(&cwd.join(path)).is_none())
        {
            now.insert(
                path.clone(),
                Version {
                    state: None,
                    content: None,
                },
            );
        }
        for Change { path, state, .. } in changes {
            let is_small_file = state
                .as_ref()
                .is_some_and(|state| state.kind == FileKind::File && state.length <= LARGEST_FILE);
            let content = is_small_file
                .then(|| view.read(&cwd.join(path)).ok())
                .flatten();
            now.insert(
                path.clone(),
                Version {
                    state: state.clone(),
                    content,
                },
            );
        }
        for (path, version) in now {
            if self
                .latest
                .get(&path)
                .is_none_or(|latest| version.differs_from(latest))
            {
                self.note(&path, &version, turn);
            }
            self.latest.insert(path, version);
        }
    }

    fn note(&mut self, path: &Path, version: &Version, turn: TurnEnd) {
        let Some((source, mode)) = version.source() else {
            self.untimed.insert(path.into());
            return;
        };
        self.bytes += version.content.as_ref().map_or(0, Vec::len);
        let effect = FileEffect {
            path: Bytes::from_os(path),
            source,
            mode,
        };
        self.timed.push(TimedEffect {
            place: turn.place,
            effect,
            callers_turn: turn.answered_at.map(|answered| answered..turn.at),
        });
    }

    pub fn into_effects(mut self) -> Vec<TimedEffect> {
        self.timed.retain(|timed| {
            !self.is_given_up && !self.untimed.contains(&*timed.effect.path.path())
        });
        self.timed
    }
}

impl Version {
    /// A folder's own times change with each of its entries.
    fn differs_from(&self, earlier: &Self) -> bool {
        match (&self.state, &earlier.state) {
            (Some(own), Some(other))
                if own.kind == FileKind::Folder && other.kind == FileKind::Folder =>
            {
                own.mode != other.mode
            }
            _ => self != earlier,
        }
    }

    fn source(&self) -> Option<(FileSource, Option<u32>)> {
        let Some(state) = &self.state else {
            return Some((FileSource::Remove, None));
        };
        match &state.kind {
            FileKind::Link(target) => Some((FileSource::Link(Bytes::from_os(target)), None)),
            FileKind::Folder => Some((FileSource::Folder, state.mode)),
            _ => Some((
                FileSource::Content(Bytes(self.content.clone()?)),
                state.mode,
            )),
        }
    }
}
