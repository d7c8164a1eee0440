//! Brings a scenario in line with a run of its script.
//!
//! During the run, `pick` chooses an answer for each call. Afterwards `align` sees all the calls at
//! once and gives each its step, and `revise` writes what differs as the recorder would.

mod align;
mod answers;
mod arrange;
mod call_match;
mod captures;
mod criteria;
mod data;
mod differences;
mod fixtures;
mod guess;
mod hints;
mod losses;
mod patcher;
mod pick;
mod picker;
mod renames;
mod results;
mod revise;
mod reviser;
mod revision;
mod settings;
mod stubs;

pub use align::Placing;
pub use call_match::{CallMatch, RealCalls, Source, Supply, UpdatePlan};
pub use captures::{Binding, known_captures, patterns_of, renumber_secrets};
pub use fixtures::FixtureChanges;
pub use patcher::Contents;
pub use pick::Pick;
pub use picker::Picker;
pub use renames::Renames;
pub use revise::revise;
pub use reviser::{Observed, ReviseError};
pub use revision::{Lineage, Revision};
