//! Turns the calls of a real run into a scenario.

mod call;
mod compose;
mod error;
mod generalise;
mod groups;
mod messages;
mod script;
mod step;
#[cfg(test)]
mod tests;
mod timestamps;
mod varying;

pub use call::{
    CallEnd, CallStart, Channel, FixtureSink, Frame, Frames, RecordedCall, RecordingSettings,
    RunFacts, Spool, Watch,
};
pub use compose::{ComposeRules, Composition, compose};
pub use error::ComposeError;
