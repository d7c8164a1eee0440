//! Watching real calls. A direct recording and the shims of a script both run each tool through
//! the same tap, and append to the same private log.

mod argument_pipe;
mod draft;
mod facts;
mod fixture_folder;
mod input;
mod log;
mod output;
mod publication;
mod recordings;
mod revised_files;
mod stand_in;
mod tap;
mod tape;
mod terminal;
mod turns;

pub use input::{InputLog, InputTap};
pub use recordings::DiskRecordings;
pub use revised_files::DiskEditor;
pub use stand_in::StandIn;
pub use tap::Tap;
