//! Runs a child inside a Job Object, which ends its whole tree when we finish or are killed.

use std::ffi::OsStr;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};
use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicAccountingInformation,
    JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::Threading::CREATE_SUSPENDED;

use super::process::programs_in_job;
use super::stop::count_stop_requests;
use crate::adapters::os::types::Role;
use crate::domain::system::Exit;

#[link(name = "ntdll")]
unsafe extern "system" {
    /// `Command` does not give out the handle of the main thread, which `ResumeThread` would need.
    fn NtResumeProcess(process: HANDLE) -> i32;
}

pub struct Supervisor {
    job: OwnedHandle,
    ctrl_c: CtrlC,
    ctrl_break: CtrlBreak,
}

pub struct Child(tokio::process::Child);

fn check(succeeded: bool) -> io::Result<()> {
    if succeeded {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}

fn create_job(role: Role) -> io::Result<OwnedHandle> {
    let mut flags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    if role == Role::Tool {
        // A daemon that a tool starts belongs to the script's job, not to the intercept's.
        flags |= JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    }
    // SAFETY: the handle is checked and then owned, and the limits are passed with their size.
    unsafe {
        let job = CreateJobObjectW(null(), null());
        check(!job.is_null())?;
        let owned = OwnedHandle::from_raw_handle(job);
        let mut limits: JOBOBJECT_EXTENDED_LIMIT_INFORMATION = std::mem::zeroed();
        limits.BasicLimitInformation.LimitFlags = flags;
        let succeeded = SetInformationJobObject(
            job,
            JobObjectExtendedLimitInformation,
            (&raw const limits).cast(),
            size_of_val(&limits) as u32,
        );
        check(succeeded != 0)?;
        Ok(owned)
    }
}

/// A job that cannot be asked counts as empty, since waiting for it would not help.
fn has_processes(job: &OwnedHandle) -> bool {
    // SAFETY: the job is open, and the accounts are passed with their size.
    unsafe {
        let mut accounts: JOBOBJECT_BASIC_ACCOUNTING_INFORMATION = std::mem::zeroed();
        let size = size_of_val(&accounts) as u32;
        let succeeded = QueryInformationJobObject(
            job.as_raw_handle(),
            JobObjectBasicAccountingInformation,
            (&raw mut accounts).cast(),
            size,
            null_mut(),
        );
        succeeded != 0 && accounts.ActiveProcesses > 0
    }
}

impl Supervisor {
    /// This must be called inside a runtime.
    pub fn new(role: Role) -> io::Result<Self> {
        count_stop_requests();
        Ok(Self {
            job: create_job(role)?,
            ctrl_c: ctrl_c()?,
            ctrl_break: ctrl_break()?,
        })
    }

    /// The child starts suspended, so that it can start nothing before it is in the job.
    pub fn spawn(&self, mut command: Command, _name: &OsStr) -> io::Result<Child> {
        command.creation_flags(CREATE_SUSPENDED);
        let child = tokio::process::Command::from(command)
            .kill_on_drop(true)
            .spawn()?;
        let process = child.raw_handle().ok_or(io::ErrorKind::NotFound)?;
        // SAFETY: both handles are open.
        unsafe {
            check(AssignProcessToJobObject(self.job.as_raw_handle(), process) != 0)?;
            check(NtResumeProcess(process) >= 0)?;
        }
        Ok(Child(child))
    }

    /// The console sends Ctrl-C to the child itself. A second one ends the child.
    pub async fn wait(&mut self, mut child: Child, on_stop: &dyn Fn()) -> io::Result<Exit> {
        let mut was_asked_before = false;
        loop {
            tokio::select! {
                biased;
                _ = self.ctrl_c.recv() => {}
                _ = self.ctrl_break.recv() => {}
                status = child.0.wait() => return Ok(Exit::Code(status?.code().unwrap_or(1))),
            }
            on_stop();
            if was_asked_before {
                child.0.start_kill()?;
            }
            was_asked_before = true;
        }
    }

    /// Ends what a script left running, and waits, since a running program cannot be deleted.
    /// Gives the names of those programs.
    pub fn finish(self, _intercepts: &Path) -> Vec<String> {
        let names = programs_in_job(&self.job);
        let began = Instant::now();
        // SAFETY: the job is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
        while has_processes(&self.job) && began.elapsed() < Duration::from_secs(10) {
            std::thread::sleep(Duration::from_millis(2));
        }
        names
    }
}
