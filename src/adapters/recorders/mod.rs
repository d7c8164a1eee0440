//! Watching real calls. The `direct` recorder and the `shim` of a script both run each tool through
//! the same `tap`, and append to the same private `log`. A `draft` then becomes the scenario.

mod argument_pipe;
mod direct;
mod draft;
mod facts;
mod fixture_folder;
mod frame_log;
mod frames;
mod log;
mod observer;
mod output;
mod publication;
mod recordings;
mod revised_files;
mod shim;
mod stand_in;
mod tap;
mod terminal;
mod turns;

pub use log::Log;
pub use recordings::DiskRecordings;
pub use revised_files::DiskEditor;
pub use shim::ShimRecorder;
pub use stand_in::StandInMark;
