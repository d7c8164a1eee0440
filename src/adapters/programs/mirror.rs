//! Hides commands from `PATH`: a folder that holds one gives way to a folder of links to all the rest.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

use crate::adapters::os;
use crate::domain::text::{Bytes, stable_hash};

const MIRRORS: &str = "mirrors";

/// Gives the folder to use instead, or `None` if this one has none of the commands.
pub fn mirror_without(
    folder: &Path,
    commands: &[String],
    intercepts: &Path,
) -> Result<Option<PathBuf>> {
    let has = |command: &String| {
        let mut files = os::program_file_names(command.as_ref()).into_iter();
        files.any(|file| folder.join(file).is_file())
    };
    let Some(hidden) = commands.iter().find(|command| has(command)) else {
        return Ok(None);
    };
    let mirror = make_mirror(folder, commands, &intercepts.with_file_name(MIRRORS));
    let mirror = mirror
        .with_context(|| format!("cannot hide {hidden}, which is in {}", folder.display()))?;
    Ok(Some(mirror))
}

/// The folder's siblings are linked too, since programs look for `../lib` and `../pyvenv.cfg`.
fn make_mirror(folder: &Path, hidden: &[String], mirrors: &Path) -> io::Result<PathBuf> {
    let folder = dunce::canonicalize(folder)?;
    let own_name = folder.file_name().unwrap_or("root".as_ref());
    let parent = mirrors.join(format!("{:016x}", stable_hash([&*Bytes::from_os(&folder)])));
    let mirror = parent.join(own_name);
    if mirror.is_dir() {
        return Ok(mirror);
    }
    fs::create_dir_all(mirrors)?;
    // Two shells may enter one session at once, so the mirror appears whole or not at all.
    let staging = tempfile::tempdir_in(mirrors)?;
    let staged = staging.path().join(own_name);
    fs::create_dir(&staged)?;
    link_entries(&folder, &staged, |name| {
        !hidden.contains(&os::command_name(name))
    })?;
    if let Some(above) = folder.parent() {
        // The siblings are a courtesy, and their folder may be closed to listing.
        let _ = link_entries(above, staging.path(), |name| name != own_name);
    }
    match fs::rename(staging.path(), &parent) {
        Err(error) if !mirror.is_dir() => Err(error),
        _ => Ok(mirror),
    }
}

fn link_entries(from: &Path, to: &Path, is_wanted: impl Fn(&OsStr) -> bool) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        if is_wanted(&name) {
            os::symlink(&from.join(&name), &to.join(&name))?;
        }
    }
    Ok(())
}
