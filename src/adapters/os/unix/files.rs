//! Files, their permissions and identities, and the standard streams as files.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, FromRawFd};
use std::os::unix::fs::{
    DirBuilderExt, FileExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt,
};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Mode, linkat};
use rustix::process::umask;

use crate::adapters::os::types::Standard;

/// Opens a standard stream directly, since `std::io` reads ahead and hides a closed stream.
pub fn standard(stream: Standard) -> ManuallyDrop<File> {
    // SAFETY: descriptors 0 to 2 stay open as long as the process, and this file never closes them.
    ManuallyDrop::new(unsafe { File::from_raw_fd(stream as i32) })
}

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// Whether the umask lets the group and everyone else read a new file.
pub fn makes_readable_files() -> bool {
    // Reading the mask sets it, and a strict one harms no file that another thread makes meanwhile.
    let mask = umask(Mode::RWXG | Mode::RWXO);
    umask(mask);
    !mask.intersects(Mode::RGRP | Mode::ROTH)
}

pub fn private_folder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(0o700);
    builder
}

pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options
        .read(true)
        .write(true)
        .mode(0o600)
        .custom_flags(libc::O_NOFOLLOW);
    options
}

pub fn mode_of(metadata: &Metadata) -> Option<u32> {
    Some(metadata.mode() & 0o777)
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Makes hard links inside one folder, whose path is looked up only once.
pub fn linker(folder: &Path) -> impl Fn(&str, &str) -> io::Result<()> {
    let folder = File::open(folder).ok();
    move |existing, new| {
        let folder = folder.as_ref().ok_or(io::ErrorKind::NotFound)?;
        linkat(folder, existing, folder, new, AtFlags::empty())?;
        Ok(())
    }
}

fn can_run(metadata: Metadata) -> bool {
    metadata.is_file() && metadata.mode() & 0o111 != 0
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(can_run)
}

/// This is cheaper than [`is_executable`], since only a link needs its whole path looked up.
pub fn is_executable_entry(entry: &fs::DirEntry) -> bool {
    let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
    if is_link {
        is_executable(&entry.path())
    } else {
        entry.metadata().is_ok_and(can_run)
    }
}

/// The result is equal for two names of one file.
pub fn identity(metadata: &Metadata) -> Option<(u64, u64)> {
    Some((metadata.dev(), metadata.ino()))
}

/// Tells which pipe or file takes an output. A device, such as `/dev/null`, has no reader to tell apart.
pub fn output_identity(output: &impl AsFd) -> Option<(u64, u64)> {
    let file = File::from(output.as_fd().try_clone_to_owned().ok()?);
    let metadata = file.metadata().ok()?;
    identity(&metadata).filter(|_| !metadata.file_type().is_char_device())
}

/// The result is equal for the two ends of a pipe, on systems that give them one inode.
pub fn pipe_id(stream: Standard) -> Option<u64> {
    let metadata = standard(stream).metadata().ok()?;
    if metadata.file_type().is_fifo() {
        Some(metadata.ino())
    } else {
        None
    }
}

/// Tells whether stdout and stderr go to one place, other than a sink such as `/dev/null`.
pub fn outputs_are_merged() -> bool {
    let Ok(stdout) = standard(Standard::Output).metadata() else {
        return false;
    };
    let Ok(stderr) = standard(Standard::Error).metadata() else {
        return false;
    };
    if identity(&stdout) != identity(&stderr) {
        return false;
    }
    let is_discarded = stdout.file_type().is_char_device() && !io::stdout().is_terminal();
    !is_discarded
}

/// Fails where the file system forbids running programs, whatever their modes.
pub fn check_runnable(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(path, rustix::fs::Access::EXEC_OK)?)
}

pub fn changed_at(metadata: &Metadata) -> Option<std::time::Duration> {
    let seconds = metadata.ctime().try_into().ok()?;
    Some(std::time::Duration::new(
        seconds,
        metadata.ctime_nsec() as u32,
    ))
}

pub fn link_count(metadata: &Metadata) -> Option<u64> {
    Some(metadata.nlink())
}

/// The folders, one for each user, in which something can be put that all users can reach.
pub fn public_folders() -> Vec<PathBuf> {
    let user = user_id();
    ["/tmp", "/var/tmp"]
        .map(|base| format!("{base}/cli-replay-{user}").into())
        .into()
}

/// Makes a folder that all can enter, or checks that the one that exists is no one else's.
pub fn make_public_folder(path: &Path) -> io::Result<()> {
    match fs::create_dir(path) {
        Ok(()) => set_mode(path, 0o711),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && is_own_folder(path) => Ok(()),
        Err(error) => Err(error),
    }
}

pub fn is_own_folder(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|folder| folder.is_dir() && folder.uid() == user_id())
}

/// Whether something is at the path that is not a folder of this user.
pub fn is_foreign(path: &Path) -> bool {
    let entry = path.symlink_metadata();
    entry.is_ok_and(|entry| !entry.is_dir() || entry.uid() != user_id())
}

pub fn is_own_plain_entry(path: &Path) -> bool {
    let entry = path.symlink_metadata();
    entry.is_ok_and(|entry| (entry.is_file() || entry.is_dir()) && entry.uid() == user_id())
}

pub fn user_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// The bytes that are free in a folder, if this user may keep programs there.
pub fn room_for_programs(folder: &Path) -> Option<u64> {
    rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).ok()?;
    let system = rustix::fs::statvfs(folder).ok()?;
    #[cfg(target_os = "linux")]
    if system
        .f_flag
        .contains(rustix::fs::StatVfsMountFlags::NOEXEC)
    {
        return None;
    }
    Some(system.f_bavail.saturating_mul(system.f_frsize))
}
