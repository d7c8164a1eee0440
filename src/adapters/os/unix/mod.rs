mod files;
mod input;
mod leftovers;
mod output;
mod signals;
mod supervise;

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

pub use files::*;
pub use input::{Feed, Peeker, source_of_stdin};
pub use output::{output_pipe, readable, relay, unread, write_standard};
pub use signals::{die_of, trap_signals, wait_for};
pub use supervise::Supervisor;

/// Does the part of Rust's start-up that this program needs.
pub fn prepare_process() {
    // SAFETY: these calls take no pointers but a string literal, and run before any thread starts.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // A closed stream must not be reused for a state file. Read-only, it still refuses writes.
        for descriptor in 0..3 {
            if libc::fcntl(descriptor, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY);
            }
        }
    }
}

/// The path by which this program was started, links unresolved.
#[cfg(target_os = "linux")]
pub fn invoked_path() -> Option<PathBuf> {
    use std::os::unix::ffi::OsStrExt;
    // SAFETY: AT_EXECFN is null or a string that the kernel placed on the initial stack.
    let path = unsafe {
        (libc::getauxval(libc::AT_EXECFN) as *const libc::c_char)
            .as_ref()
            .map(|start| std::ffi::CStr::from_ptr(start))
    };
    path.map(|path| OsStr::from_bytes(path.to_bytes()).into())
}

#[cfg(not(target_os = "linux"))]
pub fn invoked_path() -> Option<PathBuf> {
    std::env::current_exe().ok()
}

/// The name under which a program file is known in scenarios.
pub fn command_name(file_name: &OsStr) -> String {
    file_name.to_string_lossy().into_owned()
}

/// The files that a command name can mean.
pub fn program_file_names(command: &OsStr) -> Vec<OsString> {
    vec![command.into()]
}

pub fn parent_program() -> Option<PathBuf> {
    let parent = std::os::unix::process::parent_id();
    if cfg!(target_os = "linux") {
        return std::fs::read_link(format!("/proc/{parent}/exe")).ok();
    }
    let listing = std::process::Command::new("/bin/ps")
        .args(["-o", "comm=", "-p", &parent.to_string()])
        .output()
        .ok()?;
    Some(
        String::from_utf8_lossy(&listing.stdout)
            .trim()
            .trim_start_matches('-')
            .into(),
    )
}

/// The shell that is waiting for this process, if that can be told cheaply. A shell starts its background
/// jobs with SIGINT ignored.
pub fn waiting_shell() -> Option<u32> {
    let is_shell = |program: PathBuf| {
        ["sh", "ash", "bash", "dash", "ksh", "zsh"]
            .iter()
            .any(|name| program.ends_with(name))
    };
    let is_awaited = cfg!(target_os = "linux")
        && !signals::is_ignored(libc::SIGINT)
        && parent_program().is_some_and(is_shell);
    is_awaited.then(std::os::unix::process::parent_id)
}
