//! Tells which file of this checkout a run used, when it may have run in another.

/// A scenario file as a run saw it. The paths have `/` between their names on every system.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct ScenarioUse {
    pub path: String,
    /// The path from the root of the repository, if the file was in one.
    pub repository_path: Option<String>,
    pub digest: Option<String>,
}
