//! What a path means to the process that gave it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::caller::Thread;

/// The kernel follows no more links than this.
const MOST_LINKS: usize = 40;

pub fn base_name(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

/// A path by which we reach the file that the caller means. `folder` is its descriptor, or `AT_FDCWD`.
pub fn reachable(caller: Thread, folder: i32, path: &Path) -> PathBuf {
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
pub fn absolute(caller: Thread, folder: i32, path: &Path) -> io::Result<PathBuf> {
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

/// The file that the kernel would find, or make, for the caller. No link is above its last name.
pub fn resolved(caller: Thread, folder: i32, path: &Path, follows: bool) -> io::Result<PathBuf> {
    let mut start = PathBuf::new();
    if path.is_relative() {
        let link = reachable(caller, folder, Path::new(""));
        start = match fs::read_link(&link) {
            Ok(target) if target.is_absolute() && !is_nameless(&link) => target,
            Ok(_) => link,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(io::Error::from_raw_os_error(libc::EBADF));
            }
            Err(error) => return Err(error),
        };
    }
    follow(caller, start, path, follows, &mut 0)
}

/// Whether a link in `/proc` leads to a file that is in no folder, and only shows the name that it had.
fn is_nameless(link: &Path) -> bool {
    let has_no_name = |file: fs::Metadata| file.nlink() == 0 && !file.is_dir();
    link.starts_with("/proc") && fs::metadata(link).is_ok_and(has_no_name)
}

fn follow(
    caller: Thread,
    mut at: PathBuf,
    path: &Path,
    follows_last: bool,
    links: &mut usize,
) -> io::Result<PathBuf> {
    let mut parts = path.components().peekable();
    while let Some(part) = parts.next() {
        match part {
            Component::CurDir => continue,
            Component::ParentDir => drop(at.pop()),
            _ => at.push(part),
        }
        if at == Path::new("/proc/self") || at == Path::new("/proc/thread-self") {
            at = caller.proc("");
        } else if matches!(part, Component::Normal(_))
            && (follows_last || parts.peek().is_some())
            && let Ok(target) = fs::read_link(&at)
            && !is_nameless(&at)
        {
            *links += 1;
            if *links > MOST_LINKS {
                return Err(io::Error::from_raw_os_error(libc::ELOOP));
            }
            at.pop();
            at = follow(caller, at, &target, true, links)?;
        }
    }
    Ok(at)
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
