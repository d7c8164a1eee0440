//! The states that the scans of one text were in. A scan that comes to a place in a state that is
//! known there would only repeat an earlier one, so it stops.

use std::collections::HashSet;

use regex_automata::hybrid::LazyStateID;

const SPACING: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Checkpoint {
    pub place: usize,
    pub state: LazyStateID,
    /// A state's id means another state once the cache has been emptied.
    pub cache_clears: usize,
}

#[derive(Clone, Default)]
pub struct Checkpoints {
    /// Every state, at places that are far enough apart to need little memory.
    sparse: HashSet<Checkpoint>,
    /// The latest state at the places in between, which stops most scans within a byte or two.
    recent: Vec<Option<Checkpoint>>,
}

impl Checkpoints {
    /// Tells whether a scan is the first to come here.
    pub fn pass(&mut self, checkpoint: Checkpoint) -> bool {
        let offset = checkpoint.place % SPACING;
        if offset == 0 {
            return self.sparse.insert(checkpoint);
        }
        self.recent.resize(SPACING, None);
        self.recent[offset].replace(checkpoint) != Some(checkpoint)
    }
}
