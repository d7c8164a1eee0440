//! What a path means to the process that gave it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::caller::Caller;

/// The kernel follows no more links than this.
const MOST_LINKS: usize = 40;

pub fn base_name(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

/// A path by which we reach the file that the caller means. `folder` is its descriptor, or `AT_FDCWD`.
pub fn reachable(caller: Caller, folder: i32, path: &Path) -> PathBuf {
    if path.is_relative() {
        let start = match folder {
            libc::AT_FDCWD => caller.proc("cwd"),
            _ => caller.proc(&format!("fd/{folder}")),
        };
        return joined(start, path);
    }
    for (prefix, entry) in [
        ("/proc/self", ""),
        ("/proc/thread-self", ""),
        ("/dev/fd", "fd"),
        ("/dev/stdin", "fd/0"),
    ] {
        if let Ok(rest) = path.strip_prefix(prefix) {
            return joined(caller.proc(entry), rest);
        }
    }
    path.into()
}

/// Unlike `join`, this adds no slash for an empty path.
fn joined(mut start: PathBuf, rest: &Path) -> PathBuf {
    start.extend(rest.components());
    start
}

/// The file that was opened, if a reachable path names a descriptor.
pub fn behind_descriptor(path: &Path) -> Option<PathBuf> {
    let is_number = base_name(path).parse::<u32>().is_ok();
    if !is_number || !fs::canonicalize(path.parent()?).ok()?.starts_with("/proc") {
        return None;
    }
    let target = fs::read_link(path).ok()?;
    let target = target.as_os_str().as_bytes();
    Some(OsStr::from_bytes(target.strip_suffix(b" (deleted)").unwrap_or(target)).into())
}

/// An absolute path without `.` or `..`, in which links are resolved only where a `..` requires it.
pub fn absolute(caller: Caller, folder: i32, path: &Path) -> io::Result<PathBuf> {
    let mut path = if path.is_relative() {
        fs::read_link(reachable(caller, folder, Path::new("")))?.join(path)
    } else {
        reachable(caller, folder, path)
    };
    if path.starts_with("/proc") || path.components().any(|part| part == Component::ParentDir) {
        path = in_real_folder(&path);
    }
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    Ok(plain)
}

/// Resolves the links in the folder of a path, if that exists.
pub fn in_real_folder(path: &Path) -> PathBuf {
    match (path.parent().map(fs::canonicalize), path.file_name()) {
        (Some(Ok(folder)), Some(name)) => folder.join(name),
        _ => path.into(),
    }
}

/// A file, and each file that it leads to through links.
pub fn link_chain(path: &Path) -> Vec<PathBuf> {
    let mut chain = Vec::new();
    let mut next = Some(in_real_folder(path));
    while let Some(file) = next
        && chain.len() < MOST_LINKS
    {
        next = fs::read_link(&file)
            .ok()
            .map(|target| in_real_folder(&file.with_file_name(target)));
        chain.push(file);
    }
    chain
}
