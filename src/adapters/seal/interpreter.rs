//! The interpreter on a script's `#!` line, which the kernel starts without a call that we could turn.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The kernel reads no more of the line than this.
const LONGEST_LINE: usize = 256;

pub fn interpreter_of(script: &Path) -> Option<PathBuf> {
    // Opening a pipe or a device could block, or have effects.
    if !script.is_file() {
        return None;
    }
    let mut start = [0; LONGEST_LINE];
    let length = File::open(script).ok()?.read(&mut start).ok()?;
    let line = start[..length].strip_prefix(b"#!")?;
    let line = line.split(|byte| b"\n\0".contains(byte)).next()?;
    let mut words = line.split(|byte| b" \t".contains(byte));
    let first = words.find(|word| !word.is_empty())?;
    Some(OsStr::from_bytes(first).into())
}
