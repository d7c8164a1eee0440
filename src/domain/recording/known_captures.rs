//! The capture ids of a scenario that recorded steps are to join.

use std::collections::{BTreeMap, BTreeSet};

use crate::domain::text::Bytes;

#[derive(Clone, Default)]
pub struct KnownCaptures {
    /// The id that has held each value in this run.
    pub ids: BTreeMap<Bytes, String>,
    pub taken: BTreeSet<String>,
}

impl KnownCaptures {
    /// `count` is the last number that was given out with this prefix.
    pub fn id_for(&self, value: &[u8], prefix: &str, count: &mut usize) -> String {
        if let Some(id) = self.ids.get(&Bytes::from(value)) {
            return id.clone();
        }
        loop {
            *count += 1;
            let id = format!("{prefix}{count}");
            if !self.taken.contains(&id) {
                return id;
            }
        }
    }
}
