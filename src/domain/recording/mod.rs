//! Turns the calls of a real run into a scenario.

mod call;
mod compose;
mod generalise;
mod groups;
mod messages;
mod script;
mod step;
mod timestamps;
mod varying;

use std::io::Write;

use anyhow::Result;

pub use call::{CallEnd, CallStart, Channel, Frame, Frames, RecordedCall, RunFacts, Spool, Watch};
pub use compose::{ComposeRules, Composition, compose};

use super::bytes::Bytes;

/// Where content goes that is too large or too odd for the scenario file.
pub trait FixtureSink {
    /// Stores what `fill` writes, and returns the path by which the scenario refers to it.
    fn store(
        &mut self,
        extension: &str,
        fill: &mut dyn FnMut(&mut dyn Write) -> Result<()>,
    ) -> Result<Bytes>;
}
