//! Describes a scenario file so that another machine can tell which of its own it is.

use std::path::{self, MAIN_SEPARATOR, Path, PathBuf};

use crate::adapters::yaml::read_bounded;
use crate::domain::results::ScenarioUse;
use crate::domain::text::digest_of;

const MARKS_OF_REPOSITORIES: [&str; 3] = [".git", ".hg", ".jj"];

pub fn use_of(file: &Path) -> ScenarioUse {
    let path = resolved(file);
    let within = repository_of(&path).and_then(|root| path.strip_prefix(root).ok());
    ScenarioUse {
        path: slashed(&path),
        repository_path: within.map(slashed),
        digest: digest_of_scenario(&path),
    }
}

/// A link to a scenario is a scenario of its own, so only the folder is resolved.
pub fn resolved(file: &Path) -> PathBuf {
    let absolute = path::absolute(file).unwrap_or(file.into());
    match (absolute.parent().map(dunce::canonicalize), file.file_name()) {
        (Some(Ok(folder)), Some(name)) => folder.join(name),
        _ => absolute,
    }
}

pub fn repository_of(path: &Path) -> Option<&Path> {
    let is_root = |folder: &&Path| {
        MARKS_OF_REPOSITORIES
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
