//! What a command under test read and printed, as far as that was kept.

use std::collections::BTreeMap;

use crate::domain::limits;
use crate::domain::text::Bytes;

#[derive(Clone, Debug, Default)]
pub struct Streams {
    pub stdin: KeptStream,
    pub stdout: KeptStream,
    pub stderr: KeptStream,
    pub written: Written,
}

#[derive(Clone, Debug, Default)]
pub struct KeptStream {
    pub bytes: Bytes,
    /// More came than the limit allows, and only the beginning is here.
    pub is_cut: bool,
    /// The device and the number of the pipe that it came through.
    pub pipe: Option<(u64, u64)>,
}

impl KeptStream {
    pub fn append(&mut self, more: &[u8]) {
        let room = limits::KEPT_STREAM_BYTES - self.bytes.len();
        self.is_cut |= more.len() > room;
        self.bytes.0.extend(&more[..more.len().min(room)]);
    }
}

/// A file through which a workflow's step hands values to later steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum JobFile {
    Output,
    Env,
    /// Its lines have no names, so they are all one value, whose name is empty.
    Path,
}

impl JobFile {
    pub const ALL: [Self; 3] = [Self::Output, Self::Env, Self::Path];

    pub fn variable(self) -> &'static str {
        match self {
            Self::Output => "GITHUB_OUTPUT",
            Self::Env => "GITHUB_ENV",
            Self::Path => "GITHUB_PATH",
        }
    }

    /// The field of `expect` that checks it.
    pub fn field(self) -> &'static str {
        match self {
            Self::Output => "outputs",
            Self::Env => "env",
            Self::Path => "path",
        }
    }
}

/// Values by their file and their name.
pub type Written = BTreeMap<(JobFile, String), Bytes>;
