//! The names under which this program keeps its working state, which is no part of any project.

use std::ffi::OsStr;
use std::path::Path;

/// Sessions are kept in a folder of this name beside the scenario, unless another is chosen.
pub const DEFAULT_STATE_FOLDER: &str = ".cli-replay";
pub const STATE_LOCK: &str = "cli-replay.lock";

/// The name of a folder in a state folder starts with one of these.
pub const SESSION_FOLDER: &str = "session";
pub const RECORDING_FOLDER: &str = "recording";
pub const PARTIAL_FOLDER: &str = "debris";

/// The length of a hash in the name of a session's folder.
const HASH_DIGITS: usize = 16;

/// Splits the name of a session's folder into its kind, and the hashes of its scenario and its id.
pub fn session_folder_parts(name: &str) -> Option<(&str, u64, u64)> {
    let hash = |text: &str| {
        let value = u64::from_str_radix(text, 16).ok();
        value.filter(|_| text.len() == HASH_DIGITS)
    };
    let (kind, hashes) = name.split_once('-')?;
    let (scenario, id) = hashes.split_once('-')?;
    Some((kind, hash(scenario)?, hash(id)?))
}

/// A chosen state folder may have any name and hold other things, so its entries are known by theirs.
pub fn is_working_state(path: &Path) -> bool {
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    let kind = session_folder_parts(name).map(|(kind, ..)| kind);
    [DEFAULT_STATE_FOLDER, STATE_LOCK].contains(&name)
        || kind
            .is_some_and(|kind| [SESSION_FOLDER, RECORDING_FOLDER, PARTIAL_FOLDER].contains(&kind))
}
