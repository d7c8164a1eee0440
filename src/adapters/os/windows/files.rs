//! Files, their permissions and identities, and the standard streams as files.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::mem::ManuallyDrop;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::path::Path;

use super::names::has_program_extension;
use crate::adapters::os::types::Standard;

/// Opens a standard stream directly, since `std::io` reads ahead.
pub fn standard(stream: Standard) -> ManuallyDrop<File> {
    let handle = match stream {
        Standard::Input => io::stdin().as_raw_handle(),
        Standard::Output => io::stdout().as_raw_handle(),
        Standard::Error => io::stderr().as_raw_handle(),
    };
    // SAFETY: these handles stay open as long as the process, and this file never closes them.
    ManuallyDrop::new(unsafe { File::from_raw_handle(handle) })
}

pub fn read_at(mut file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(buffer)
}

pub fn write_at(mut file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

pub fn makes_readable_files() -> bool {
    true
}

/// Access is inherited from the parent folder.
pub fn private_folder() -> DirBuilder {
    DirBuilder::new()
}

pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true);
    options
}

pub fn mode_of(_: &Metadata) -> Option<u32> {
    None
}

/// Only the owner's write permission has a counterpart.
pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions)
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    let is_folder = link
        .parent()
        .is_some_and(|parent| parent.join(target).is_dir());
    if is_folder {
        std::os::windows::fs::symlink_dir(target, link)
    } else {
        std::os::windows::fs::symlink_file(target, link)
    }
}

pub fn is_executable(path: &Path) -> bool {
    path.file_name().is_some_and(has_program_extension) && path.is_file()
}

pub fn is_executable_entry(entry: &fs::DirEntry) -> bool {
    is_executable(&entry.path())
}

pub fn linker(folder: &Path) -> impl Fn(&str, &str) -> io::Result<()> {
    move |existing, new| fs::hard_link(folder.join(existing), folder.join(new))
}

pub fn identity(_: &Metadata) -> Option<(u64, u64)> {
    None
}

pub fn output_identity(_: &impl AsRawHandle) -> Option<(u64, u64)> {
    None
}

pub fn pipe_id(_: Standard) -> Option<u64> {
    None
}

pub fn outputs_are_merged() -> bool {
    io::stdout().as_raw_handle() == io::stderr().as_raw_handle()
}

/// No Windows file system forbids running programs as such.
pub fn check_runnable(path: &Path) -> io::Result<()> {
    fs::metadata(path)?;
    Ok(())
}

/// A copy keeps the time of its last write, so the time at which it was made counts too.
pub fn changed_at(metadata: &Metadata) -> Option<std::time::Duration> {
    let latest = metadata.modified().ok().max(metadata.created().ok())?;
    latest.duration_since(std::time::UNIX_EPOCH).ok()
}

pub fn link_count(_: &Metadata) -> Option<u64> {
    None
}

/// Windows has no folder that every user can reach and that is safe to put on `PATH`.
pub fn public_folders() -> Vec<std::path::PathBuf> {
    Vec::new()
}

pub fn make_public_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn is_own_folder(path: &Path) -> bool {
    path.is_dir()
}

pub fn is_foreign(path: &Path) -> bool {
    path.is_file()
}

/// Windows has no folder in which users' entries are mixed.
pub fn is_own_plain_entry(_: &Path) -> bool {
    false
}

pub fn user_id() -> u32 {
    0
}

/// It is asked only of a folder in memory, and Windows has none.
pub fn room_for_programs(_: &Path) -> Option<u64> {
    None
}
