//! This process's start-up and end, and its parent.

use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::PathBuf;

use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32NextW, TH32CS_SNAPPROCESS,
};

pub fn prepare_process() {}

pub fn invoked_path() -> Option<PathBuf> {
    std::env::current_exe().ok()
}

fn list_processes() -> Vec<PROCESSENTRY32W> {
    let mut processes = Vec::new();
    // SAFETY: the snapshot is checked and then owned, and `entry` carries its own size.
    unsafe {
        let snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
        if snapshot == INVALID_HANDLE_VALUE {
            return processes;
        }
        let snapshot = OwnedHandle::from_raw_handle(snapshot);
        let mut entry = PROCESSENTRY32W {
            dwSize: size_of::<PROCESSENTRY32W>() as u32,
            ..std::mem::zeroed()
        };
        while Process32NextW(snapshot.as_raw_handle(), &mut entry) != 0 {
            processes.push(entry);
        }
    }
    processes
}

pub fn parent_program() -> Option<PathBuf> {
    let processes = list_processes();
    let find = |id| processes.iter().find(|entry| entry.th32ProcessID == id);
    let this_process = find(std::process::id())?;
    let parent = find(this_process.th32ParentProcessID)?;
    let name = parent.szExeFile.split(|&unit| unit == 0).next()?;
    Some(OsString::from_wide(name).into())
}

pub fn waiting_shell() -> Option<u32> {
    None
}

/// Windows has no signals: Ctrl-C ends a conversation as it ends any program.
pub fn trap_signals() -> std::io::Result<()> {
    Ok(())
}

pub fn die_of(_: i32) {}

/// The status of a process that exited with this code.
pub fn exit_status(code: i32) -> std::process::ExitStatus {
    std::os::windows::process::ExitStatusExt::from_raw(code as u32)
}
