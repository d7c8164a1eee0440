//! What the rules know of the machine that they run on.

mod environment;
mod error;
mod exit;
mod relocation;
mod shadow;
mod stop;
mod streams;

pub use environment::{
    DEFAULT_STATE_FOLDER, Environment, HOME, HOST, Places, REPOSITORY, STANDARD_TEMPORARY_FOLDERS,
    TMPDIR, USER, WORKDIR, exported_function, temporary_folders,
};
pub use error::AdapterError;
pub use exit::{
    DOES_NOT_REPLAY, Exit, FAILURE, NOT_EXECUTABLE, NOT_FOUND, NOTHING_RECORDED,
    RECORDED_COMMAND_FAILED, SUCCESS,
};
pub use relocation::{Overlay, Relocation};
pub use shadow::{Searcher, Shadow};
pub use stop::{Stop, StopRules};
pub use streams::{KeptStream, Streams};
