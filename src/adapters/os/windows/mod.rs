mod files;
mod streams;
mod supervise;

use std::ffi::{OsStr, OsString};
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::PathBuf;

use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32NextW, TH32CS_SNAPPROCESS,
};

pub use files::*;
pub use streams::*;
pub use supervise::Supervisor;

pub fn prepare_process() {}

pub fn invoked_path() -> Option<PathBuf> {
    std::env::current_exe().ok()
}

fn program_extensions() -> Vec<String> {
    let listed = std::env::var("PATHEXT").unwrap_or_default().to_lowercase();
    let extensions = listed.split(';').chain([".com", ".exe", ".bat", ".cmd"]);
    extensions
        .filter(|extension| extension.starts_with('.'))
        .map(String::from)
        .collect()
}

/// The name under which a program file is known in scenarios: lower case, without its `PATHEXT` ending.
pub fn command_name(file_name: &OsStr) -> String {
    let name = file_name.to_string_lossy().to_lowercase();
    program_extensions()
        .iter()
        .find_map(|extension| name.strip_suffix(extension))
        .unwrap_or(&name)
        .into()
}

/// The files that a command name can mean, in the order of `PATHEXT`.
pub fn program_file_names(command: &OsStr) -> Vec<OsString> {
    if command_name(command) != command.to_string_lossy().to_lowercase() {
        return vec![command.into()];
    }
    program_extensions()
        .iter()
        .map(|extension| [command, extension.as_ref()].into_iter().collect())
        .collect()
}

pub fn parent_program() -> Option<PathBuf> {
    let mut processes = Vec::new();
    // SAFETY: the snapshot is checked and then owned, and `entry` carries its own size.
    unsafe {
        let snapshot = Some(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0))
            .filter(|&handle| handle != INVALID_HANDLE_VALUE)?;
        let snapshot = OwnedHandle::from_raw_handle(snapshot);
        let mut entry = PROCESSENTRY32W {
            dwSize: size_of::<PROCESSENTRY32W>() as u32,
            ..std::mem::zeroed()
        };
        while Process32NextW(snapshot.as_raw_handle(), &mut entry) != 0 {
            processes.push(entry);
        }
    }
    let find = |id| processes.iter().find(|entry| entry.th32ProcessID == id);
    let name = &find(find(std::process::id())?.th32ParentProcessID)?.szExeFile;
    Some(OsString::from_wide(name.split(|&unit| unit == 0).next()?).into())
}

pub fn waiting_shell() -> Option<u32> {
    None
}

/// Windows has no signals: Ctrl-C ends a conversation as it ends any program.
pub fn trap_signals() -> std::io::Result<()> {
    Ok(())
}

pub fn die_of(_: i32) {}
