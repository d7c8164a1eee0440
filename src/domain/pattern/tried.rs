//! What a search remembers about one op, so that it never does the same work twice.

use std::collections::BTreeMap;
use std::ops::Range;

use super::checkpoints::Checkpoints;

/// Where an op has ended before. It holds only under the recurring captures of its epoch.
#[derive(Clone, Default)]
pub struct Tried {
    pub epoch: usize,
    pub checkpoints: Checkpoints,
    span: Range<usize>,
    /// One bit for each end, in words of 64 places.
    ends: BTreeMap<usize, u64>,
}

impl Tried {
    pub fn in_epoch(epoch: usize) -> Self {
        Self {
            epoch,
            ..Self::default()
        }
    }

    /// Takes out the ends that an earlier visit covered.
    pub fn keep_new_ends(&mut self, ends: &mut Vec<usize>) {
        ends.retain(|&end| {
            let word = self.ends.entry(end / 64).or_default();
            let bit = 1 << (end % 64);
            let is_new = *word & bit == 0;
            *word |= bit;
            is_new
        });
    }

    /// The ends from `start` to `last`, less those that an earlier visit covered.
    pub fn new_span(&mut self, start: usize, last: usize) -> Range<usize> {
        let earlier = self.span.clone();
        if earlier.contains(&start) {
            return start..start;
        }
        let end = last + 1;
        self.span = start..end;
        if earlier.end == end {
            start..earlier.start
        } else {
            start..end
        }
    }
}
