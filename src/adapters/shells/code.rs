//! The parts of the set-up code that all shells share.

use std::ffi::{OsStr, OsString};

use crate::adapters::state::SHELL_MARK;
use crate::ports::SessionEnvironment;

/// The command that ends a session.
pub struct Cleanup {
    pub argv: Vec<OsString>,
    /// The tag goes into the names of shell functions, so it is unique to the session.
    pub tag: String,
}

impl Cleanup {
    pub fn command_line(&self, quote: fn(&OsStr) -> Vec<u8>) -> Vec<u8> {
        bstr::join(" ", self.argv.iter().map(|argument| quote(argument)))
    }
}

pub fn append(code: &mut Vec<u8>, pieces: &[&[u8]]) {
    for piece in pieces {
        code.extend_from_slice(piece);
    }
}

/// The folders of `PATH` that a session decides, joined, and whether the shell's own follow them.
pub fn path_prefix(inside: &SessionEnvironment, separator: &str) -> (OsString, bool) {
    let folders = inside
        .first_on_path()
        .chain(inside.rest_of_path.iter().flatten());
    let folders: Vec<&OsStr> = folders.map(|folder| folder.as_os_str()).collect();
    (
        folders.join(separator.as_ref()),
        inside.rest_of_path.is_none(),
    )
}

/// A shell that enters a session makes a file whose name is this, followed by its process id.
pub fn mark_prefix(inside: &SessionEnvironment) -> OsString {
    inside.intercepts.with_file_name(SHELL_MARK).into()
}

/// On Windows a Unix shell has process ids of its own, which must not be taken for those of Windows.
pub fn unix_mark_prefix(inside: &SessionEnvironment) -> OsString {
    let mut prefix = mark_prefix(inside);
    if cfg!(windows) {
        prefix.push("cygwin-");
    }
    prefix
}

/// Converts a `PATH` for the Unix shells of Windows: those of Git for Windows, MSYS2 and Cygwin.
///
/// Their `PATH` is split at colons, which would cut `C:\state` in two and leave the real tools in
/// front. Only `cygpath` knows where such a shell mounts the drives. It is named by its path, since an
/// outer session may intercept it.
pub const CYGPATH: &[u8] = b"/usr/bin/cygpath -u -p ";
