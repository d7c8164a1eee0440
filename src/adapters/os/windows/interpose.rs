//! Gets between a tool and a pipe that one of its arguments names.

use std::fs::File;
use std::io::{self, PipeWriter};

/// Windows has no paths for descriptors.
pub fn interpose_pipe(_descriptor: i32) -> io::Result<Option<(File, PipeWriter)>> {
    Ok(None)
}
