//! Brings a scenario in line with a run of its script.
//!
//! During the run, `pick` chooses an answer for each call. Afterwards `align` sees all the calls at
//! once and gives each its step, and `revise` writes what differs as the recorder would.

mod align;
mod answers;
mod arrange;
mod captures;
mod counters;
mod criteria;
mod data;
mod fixtures;
mod guess;
mod hints;
mod losses;
mod mender;
mod misfit;
mod pairs;
mod pick;
mod picker;
mod results;
mod revise;
mod reviser;
mod revision;
mod settings;
mod sighting;
mod stubs;

pub use align::Placing;
pub use captures::known_captures;
pub use fixtures::FixtureChanges;
pub use mender::Contents;
pub use pick::Pick;
pub use picker::Picker;
pub use revise::revise;
pub use reviser::{Observed, ReviseError};
pub use revision::{Lineage, Revision};
pub use sighting::{Guide, RealCalls, Sighting, Source, Supply};
