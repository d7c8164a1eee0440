//! What a check adds to a recording. The default stands for no check.

use std::collections::BTreeMap;
use std::time::Duration;

use super::left::LeftFile;
use crate::domain::recording::order::held::Ordering;
use crate::domain::recording::values::evidence::Evidence;
use crate::domain::scenario::FileEffect;
use crate::domain::text::{Bytes, GoDuration};

#[derive(Clone, Default)]
pub struct Findings {
    /// At least one replay has been compared with the recording.
    pub is_compared: bool,
    pub evidence: Evidence,
    pub start: Start,
    /// For the call at each of these positions, the script gave a variable the value that it had already.
    pub assigned: Vec<(usize, String)>,
    pub left: Option<Left>,
    pub ordering: Option<Ordering>,
    /// It is `None` if no replay has tried.
    pub has_lines_in_any_order: Option<bool>,
    /// A tool that the script downloads is stored as it is, since the script looks into it.
    pub keeps_downloads: bool,
    /// These regexes match constants of the script that look like secrets. It does not replay without them.
    pub kept_constants: Vec<String>,
}

/// How a test starts.
#[derive(Clone, Default)]
pub struct Start {
    /// The user's variables, with their real values.
    pub variables: BTreeMap<String, Bytes>,
    /// Those that name something outside the project and the home, each with its path in the test's home.
    pub moved: BTreeMap<String, Bytes>,
    /// The script does otherwise where one of these is set.
    pub unset: Vec<String>,
    /// Their paths and contents are plain text.
    pub files: Vec<FileEffect>,
    pub needs_home: bool,
    /// The variables and files of the scenario that is recorded over are dropped.
    pub is_fresh: bool,
    pub timeout: Option<GoDuration>,
}

#[derive(Clone)]
pub struct Left {
    pub files: Vec<LeftFile>,
    /// Values that calls were given, and that name no file at the end.
    pub missing: Vec<Bytes>,
    /// Every replay left these and no others.
    pub is_complete: bool,
    /// The replay that left them ended at this time, which their texts may show.
    pub at: Duration,
}
