//! Turns the calls of a real run into a scenario.
//!
//! `observed` is the data that a recorder gathers, and `check` what replays of it then show. `compose`
//! is the way in. It makes a `step` of each call, after `secrets` has learned what to leave out. A
//! step's texts go through `values`, which replaces what would differ in another run. `files`,
//! `environment` and `conversation` each write their part of a step, `order` puts the steps in groups,
//! and `invocation` makes the scenario a test.

mod check;
mod compose;
mod conversation;
mod environment;
mod error;
mod files;
mod invocation;
mod observed;
mod order;
mod secrets;
mod step;
mod stubs;
mod substitutes;
mod temporary_entries;
#[cfg(test)]
mod tests;
mod values;

pub use check::findings::{Findings, Left, Start};
pub use check::left::{LeftFile, LeftKind, Translation};
pub use check::minimise::needed;
pub use check::samples::{Samples, Settled};
pub use check::start::{ProjectChanges, StartSurvey};
pub use compose::{ComposeRules, Composition, compose};
pub use conversation::terminal::{needs_person, typed_frame};
pub use environment::TARGETS;
pub use error::ComposeError;
pub use files::fixtures::name_fixtures;
pub use files::inputs::LARGEST_INPUT_FILE;
pub use invocation::Invocation;
pub use observed::activity::ScriptActivity;
pub use observed::call::{
    CallEnd, CallSettings, CallStart, CallTerminal, Channel, FixtureSink, Frame, Frames, InputFile,
    RecordedCall, RecordingStore, RunFacts, Variables, Watch, WrittenFile,
};
pub use observed::effects::{
    Capture, EffectNotes, Obstacle, OpenFiles, TurnEnd, Uncaptured, is_in_doubt,
};
pub use observed::timeline::FileTimeline;
pub use order::held::{HeldCall, Hold, HoldPolicy, Ordering, Release};
pub use secrets::{learn_all_secrets, sourced_paths};
pub use stubs::StubPrefix;
pub use substitutes::has_downloads;
pub use temporary_entries::{look_at_temporary_entries, note_temporary_entries};
pub use values::captures::KnownCaptures;
pub use values::evidence::Evidence;
pub use values::identities::{IDENTITY_PROGRAMS, aliases};
pub use values::suggestion::as_recorded;
pub use values::timestamps::far_zone;
