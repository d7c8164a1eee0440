//! This process's start-up and end, and its parent.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::PathBuf;

use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32NextW, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::JobObjects::IsProcessInJob;
use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION};

use crate::adapters::os::types::Occupant;
use crate::domain::system::{Exit, FAILURE};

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
    Some(program_of(parent).into())
}

fn program_of(process: &PROCESSENTRY32W) -> OsString {
    let name = process.szExeFile.split(|&unit| unit == 0).next();
    OsString::from_wide(name.unwrap_or_default())
}

/// The names of the programs that are running in a job, each once.
pub(super) fn programs_in_job(job: &OwnedHandle) -> Vec<String> {
    let mut names = BTreeSet::new();
    for process in list_processes() {
        let mut is_in_job = 0;
        // SAFETY: the handle is checked and then owned, and the result is a local.
        unsafe {
            let handle = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, process.th32ProcessID);
            if handle.is_null() {
                continue;
            }
            let handle = OwnedHandle::from_raw_handle(handle);
            IsProcessInJob(handle.as_raw_handle(), job.as_raw_handle(), &mut is_in_job);
        }
        if is_in_job != 0 {
            names.insert(program_of(&process).display().to_string());
        }
    }
    Vec::from_iter(names)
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

/// Windows cannot replace a process, so this one waits for the program.
pub fn become_program(
    mut command: std::process::Command,
    _name: &std::ffi::OsStr,
) -> std::io::Result<Exit> {
    Ok(Exit::Code(command.status()?.code().unwrap_or(FAILURE)))
}

/// The processes that were running at one moment.
pub struct ProcessList(Vec<PROCESSENTRY32W>);

impl ProcessList {
    pub fn take() -> Self {
        Self(list_processes())
    }

    /// No shell locks its mark here.
    pub fn has_left_jobs(&self, _shell: i32, _mark: &std::path::Path) -> bool {
        false
    }

    /// Windows does not show the variables of other processes, so only the shells are found.
    pub fn occupants(
        &self,
        _intercepts: &std::path::Path,
        shells: &[i32],
        is_own_wish: bool,
    ) -> Vec<Occupant> {
        let processes = &self.0;
        let own = processes
            .iter()
            .find(|process| process.th32ProcessID == std::process::id());
        let own_shell = own
            .filter(|_| is_own_wish)
            .map(|own| own.th32ParentProcessID);
        let mut occupants = Vec::new();
        for process in processes {
            let pid = process.th32ProcessID;
            if shells.contains(&(pid as i32)) && Some(pid) != own_shell {
                occupants.push(Occupant {
                    pid: pid as i32,
                    name: program_of(process).display().to_string(),
                    is_shell: true,
                });
            }
        }
        occupants
    }
}

pub fn replace_sqlite_system_calls() {}
