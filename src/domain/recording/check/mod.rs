//! What replays of a fresh recording show.
//!
//! A replay's texts are `samples`. Where they differ from the recording, that is evidence of a
//! value that varies. `left` has the files that a replay leaves. `start` lists the settings that it
//! might need, and `minimise` finds those that it does. The `findings` of all this go into the scenario.

pub mod findings;
pub mod left;
pub mod minimise;
pub mod samples;
pub mod start;
