//! This process's start-up, the names of programs, and the parent process.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::parent_id;
use std::path::PathBuf;
use std::process::Command;

use crate::domain::system::Exit;

extern "C" fn do_nothing(_signal: libc::c_int) {}

/// Does the part of Rust's start-up that this program needs.
pub fn prepare_process() {
    // SAFETY: the pointers are to a string literal and an empty handler, and no thread has started yet.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // Past a limit on file size, a write must fail and be noted rather than kill us. Unlike
        // ignoring the signal, a handler is not passed on to the programs that we start.
        if libc::signal(libc::SIGXFSZ, do_nothing as *const () as usize) == libc::SIG_IGN {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        }
        // A closed stream must not be reused for a state file. Read-only, it still refuses writes.
        for descriptor in 0..3 {
            if libc::fcntl(descriptor, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY);
            }
        }
    }
}

/// Returns the path by which this program was started, with its links unresolved.
#[cfg(target_os = "linux")]
pub fn invoked_path() -> Option<PathBuf> {
    use std::ffi::CStr;
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: `getauxval` takes no pointers.
    let start = unsafe { libc::getauxval(libc::AT_EXECFN) } as *const libc::c_char;
    if start.is_null() {
        return None;
    }
    // SAFETY: AT_EXECFN is a string that the kernel placed on the initial stack.
    let path = unsafe { CStr::from_ptr(start) };
    Some(OsStr::from_bytes(path.to_bytes()).into())
}

#[cfg(not(target_os = "linux"))]
pub fn invoked_path() -> Option<PathBuf> {
    std::env::current_exe().ok()
}

/// Returns the name under which a program file is known in scenarios.
pub fn command_name(file_name: &OsStr) -> String {
    file_name.to_string_lossy().into_owned()
}

/// Lists the files that a command name can mean.
pub fn program_file_names(command: &OsStr) -> Vec<OsString> {
    vec![command.into()]
}

pub fn parent_program() -> Option<PathBuf> {
    let parent = parent_id();
    if cfg!(target_os = "linux") {
        return std::fs::read_link(format!("/proc/{parent}/exe")).ok();
    }
    let output = Command::new("/bin/ps")
        .args(["-o", "comm=", "-p", &parent.to_string()])
        .output()
        .ok()?;
    let name = String::from_utf8_lossy(&output.stdout);
    // A login shell has a dash in front of its name.
    Some(name.trim().trim_start_matches('-').into())
}

/// The status of a process that exited with this code.
pub fn exit_status(code: i32) -> std::process::ExitStatus {
    std::os::unix::process::ExitStatusExt::from_raw(code << 8)
}

/// Becomes another program, and so returns only an error.
pub fn become_program(mut command: Command, name: &OsStr) -> io::Result<Exit> {
    use std::os::unix::process::CommandExt;

    Err(command.arg0(name).exec())
}
