//! What the rules know of the machine that they run on.

mod environment;
mod error;
mod exit;
mod shadow;
mod state_folder;
mod streams;

pub use environment::respelt;
pub use environment::{
    Environment, HOME, HOST, Overlay, Places, REPOSITORY, STANDARD_TEMPORARY_FOLDERS, TMPDIR, USER,
    VariableChanges, WORKDIR, exported_function, temporary_folders,
};
pub use error::AdapterError;
pub use exit::{
    DOES_NOT_REPLAY, Exit, FAILURE, NOT_EXECUTABLE, NOT_FOUND, NOTHING_RECORDED,
    RECORDED_COMMAND_FAILED, SUCCESS,
};
pub use exit::{Stop, StopRules};
pub use shadow::{Searcher, Shadow};
pub use state_folder::{
    DEFAULT_STATE_FOLDER, PARTIAL_FOLDER, RECORDING_FOLDER, SESSION_FOLDER, STATE_LOCK,
    is_working_state, session_folder_parts,
};
pub use streams::{JobFile, KeptStream, Streams, Written};
