//! Describes a scenario file so that another machine can tell which of its own it is.

use std::path::{MAIN_SEPARATOR, Path};

use crate::adapters::discovery::identity;
use crate::adapters::yaml::read_bounded;
use crate::domain::results::ScenarioUse;
use crate::domain::scenario::REPOSITORY_MARKS;
use crate::domain::text::digest_of;

pub fn use_of(file: &Path) -> ScenarioUse {
    let path = identity(file);
    let within = repository_of(&path).and_then(|root| path.strip_prefix(root).ok());
    ScenarioUse {
        path: slashed(&path),
        repository_path: within.map(slashed),
        digest: digest_of_scenario(&path),
    }
}

pub fn repository_of(path: &Path) -> Option<&Path> {
    let is_root = |folder: &&Path| {
        REPOSITORY_MARKS
            .iter()
            .any(|mark| folder.join(mark).exists())
    };
    path.ancestors().find(is_root)
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// Carriage returns do not count, since a checkout on Windows may add them.
pub fn digest_of_scenario(file: &Path) -> Option<String> {
    // A pipe can be read only once.
    if !file.is_file() {
        return None;
    }
    let mut bytes = read_bounded(file).ok()?;
    bytes.retain(|byte| *byte != b'\r');
    Some(digest_of(&bytes))
}
