//! Turns the calls of a real run into a scenario.

mod attribution;
mod authorship;
mod awaited;
mod backlog;
mod call;
mod captures;
mod chains;
mod compose;
mod constant_paths;
mod content;
mod cue;
mod effects;
mod environment;
mod error;
mod event_log;
mod family;
mod file_events;
mod fixture_names;
mod folders;
mod folding;
mod framing;
mod generalise;
mod generated_names;
mod groups;
mod identities;
mod input_files;
mod invocation;
mod known_captures;
mod learn;
mod left_out;
mod lessons;
mod made_folders;
mod mentions;
mod messages;
mod outline;
mod output;
mod pipelines;
mod places;
mod precedence;
mod project_words;
mod screen_text;
mod script;
mod script_text;
mod secret_ids;
mod sent;
mod sightings;
mod sourced;
mod spelling;
mod splice;
mod step;
mod stubs;
mod survey;
mod temporary;
mod terminal_traffic;
#[cfg(test)]
mod tests;
mod timeline;
mod timestamp_shapes;
mod timestamps;
mod transcript;
mod typed_answers;
mod unsearched;
mod value;
mod varying;
mod written_files;

pub use call::{
    CallEnd, CallStart, CallTerminal, Channel, FixtureSink, Frame, Frames, InputFile, RecordedCall,
    RecordingSettings, RunFacts, Spool, Variables, Watch, WrittenFile,
};
pub use compose::{ComposeRules, Composition, compose};
pub use effects::{Attendance, Capture, Company, EffectNotes, Obstacle, TurnEnd, Uncaptured};
pub use error::ComposeError;
pub use family::{Generation, ProcessId};
#[cfg(unix)]
pub use family::{Process, Sibling, waiting};
pub use fixture_names::name_fixtures;
pub use input_files::LARGEST_INPUT_FILE;
pub use invocation::Invocation;
pub use known_captures::KnownCaptures;
pub use lessons::{Lesson, Lessons};
pub use project_words::ProjectWords;
pub use sightings::{look_at_temporary_entries, note_temporary_entries};
pub use sourced::sourced_paths;
pub use stubs::StubPrefix;
pub use terminal_traffic::{needs_person, typed_frame};
pub use timeline::Timeline;
