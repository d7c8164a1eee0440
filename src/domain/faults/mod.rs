//! Asks what a script does when one of its calls fails.
//!
//! A failure is injected by rewriting the scenario, so a call is answered as in any other replay.

mod injection;
mod outcome;
mod suspect;

pub use injection::{Rewritten, Spot, without_real_tools};
pub use outcome::{Fault, FaultOutcome, Target, targets};
pub use suspect::{Hole, Suspect};
