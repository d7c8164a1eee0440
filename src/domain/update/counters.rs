//! An update keeps its own progress in the counters that a replay has for its cursors.

use crate::domain::replay::{Counter, Entry};

pub fn last_taken(lane: usize) -> Counter {
    Counter::cursor(lane as u32)[0]
}

pub fn guesses(step: usize) -> Counter {
    Counter::cursor(step as u32)[1]
}

pub fn unfitting_calls(first_of_command: usize) -> Counter {
    Counter::cursor(first_of_command as u32)[2]
}

/// Whether the entry is that of a call which was only taken for a changed one.
pub fn is_guess(entry: &Entry) -> bool {
    let step_of = |counter: Counter| (counter.index() / Counter::PER_STEP) as usize;
    entry
        .counters()
        .any(|(counter, _)| counter == guesses(step_of(counter)))
}
