//! Tells whether a tool is waiting for its terminal. Input that it is not waiting for is left
//! where it is, since it may be meant for the script.

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "only Linux tells")
)]
pub enum Waiting {
    Yes,
    /// It waits for several things, and the terminal may be one of them.
    Perhaps,
    No,
}

#[cfg(not(target_os = "linux"))]
pub fn waiting(_: &super::pty::Pty, _: i32) -> Waiting {
    Waiting::Perhaps
}

#[cfg(target_os = "linux")]
pub use linux::waiting;

#[cfg(target_os = "linux")]
mod linux {
    use std::fs;
    use std::io::{self, ErrorKind};
    use std::path::{Path, PathBuf};

    use crate::adapters::os::unix::process_list::{descendants_of, list_processes};
    use crate::adapters::os::unix::terminal::pty::Pty;
    use crate::adapters::os::unix::terminal::readers::Waiting;

    const POLLING_CALLS: &[libc::c_long] = &[
        libc::SYS_ppoll,
        libc::SYS_pselect6,
        libc::SYS_restart_syscall,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_select,
    ];

    pub fn waiting(pty: &Pty, tool: i32) -> Waiting {
        // A terminal has one reader at a time, so even an empty read is refused beside a blocked one.
        if rustix::io::read(&pty.probe, &mut [0u8; 0]) == Err(rustix::io::Errno::AGAIN) {
            return Waiting::Yes;
        }
        let descendants = descendants_of(tool, &list_processes());
        let mut family = descendants.iter().map(|process| process.pid).chain([tool]);
        // A process that we may not look at, such as `sudo`, gets the benefit of the doubt.
        let may_wait = |pid| {
            polls(Path::new(&format!("/proc/{pid}")), &pty.path)
                .unwrap_or_else(|error| error.kind() == ErrorKind::PermissionDenied)
        };
        if family.any(may_wait) || !Path::new("/proc/self").exists() {
            Waiting::Perhaps
        } else {
            Waiting::No
        }
    }

    fn polls(process: &Path, terminal: &Path) -> io::Result<bool> {
        let mut held = Vec::new();
        let mut watched = Vec::new();
        for entry in fs::read_dir(process.join("fd"))?.flatten() {
            let number = entry.file_name().display().to_string();
            let target = fs::read_link(entry.path()).unwrap_or_default();
            if target == terminal || target == Path::new("/dev/tty") {
                held.push(number);
            } else if target == Path::new("anon_inode:[eventpoll]") {
                watched.extend(watched_for_input(process.join("fdinfo").join(number)));
            }
        }
        if held.iter().any(|number| watched.contains(number)) {
            return Ok(true);
        }
        if held.iter().all(|number| number == "1" || number == "2") {
            return Ok(false);
        }
        for thread in fs::read_dir(process.join("task"))?.flatten() {
            let state = fs::read_to_string(thread.path().join("syscall"))?;
            let call = state.split(' ').next().and_then(|call| call.parse().ok());
            if call.is_some_and(|call| POLLING_CALLS.contains(&call)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Each descriptor of an epoll instance has a line such as `tfd: 0 events: 19 …`.
    fn watched_for_input(description: PathBuf) -> Vec<String> {
        let mut watched = Vec::new();
        for line in fs::read_to_string(description).unwrap_or_default().lines() {
            if let ["tfd:", number, "events:", events, ..] =
                Vec::from_iter(line.split_whitespace())[..]
                && u32::from_str_radix(events, 16)
                    .is_ok_and(|events| events & libc::EPOLLIN as u32 != 0)
            {
                watched.push(number.into());
            }
        }
        watched
    }
}
