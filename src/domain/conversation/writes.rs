//! `order: any`: the `files` events, each of which any request that was open may have caused.

use std::ops::Range;

use crate::domain::scenario::NumberedEvent;

struct Write {
    /// Its place among the events of the script.
    place: usize,
    event: NumberedEvent,
    is_done: bool,
}

#[derive(Default)]
pub struct Writes {
    writes: Vec<Write>,
    last_done: Option<usize>,
}

impl Writes {
    /// Events must be added in the order of their places.
    pub fn add(&mut self, place: usize, event: NumberedEvent) -> usize {
        self.writes.push(Write {
            place,
            event,
            is_done: false,
        });
        self.writes.len() - 1
    }

    /// The indexes of the events at these places.
    pub fn between(&self, places: Range<usize>) -> Range<usize> {
        let count_before = |place| self.writes.partition_point(|write| write.place < place);
        count_before(places.start)..count_before(places.end)
    }

    /// The event for the thread that it belongs to. It runs again if another may have undone it.
    pub fn take_own(&mut self, index: usize) -> Option<NumberedEvent> {
        if self.last_done.replace(index) == Some(index) {
            return None;
        }
        let write = &mut self.writes[index];
        write.is_done = true;
        Some(write.event.clone())
    }

    /// The first of these events that has not run.
    pub fn take_missing(&mut self, indexes: &mut Range<usize>) -> Option<NumberedEvent> {
        let index = indexes.find(|&index| !self.writes[index].is_done)?;
        self.take_own(index)
    }
}
