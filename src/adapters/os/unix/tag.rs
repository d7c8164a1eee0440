//! A file that a script inherits open, and so hands on to what it starts. It tells which processes
//! are the script's where orphans cannot be adopted and `ps` hides their environment.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::io::fcntl_dupfd_cloexec;
use tempfile::{NamedTempFile, TempPath};

/// Scripts use the low descriptors for their own ends.
const LOWEST_DESCRIPTOR: i32 = 200;

pub struct Tag {
    path: TempPath,
    /// It holds a lock, which lasts for as long as any copy of it is open.
    own: Option<OwnedFd>,
}

impl Tag {
    pub fn new() -> io::Result<Self> {
        let (file, path) = NamedTempFile::with_prefix("cli-replay-tag-")?.into_parts();
        file.lock_shared()?;
        let own = Some(fcntl_dupfd_cloexec(file, LOWEST_DESCRIPTOR)?);
        Ok(Self { path, own })
    }

    pub fn attach_to(&self, command: &mut Command) {
        let Some(descriptor) = self.own.as_ref().map(AsRawFd::as_raw_fd) else {
            return;
        };
        // SAFETY: the function makes one system call and does not allocate.
        unsafe {
            command.pre_exec(move || {
                libc::fcntl(descriptor, libc::F_SETFD, 0);
                Ok(())
            });
        }
    }

    /// The other processes that have the file open. From now on it is attached to no more.
    pub fn holders(&mut self) -> Vec<i32> {
        self.own = None;
        // `lsof` is slow, and the lock tells at once that most scripts have left nothing.
        if File::open(&self.path).is_ok_and(|file| file.try_lock().is_ok()) {
            return Vec::new();
        }
        let listing = Command::new("lsof")
            .env_clear()
            .env("PATH", "/usr/sbin:/usr/bin:/usr/local/sbin")
            .args(["-t", "--"])
            .arg(&self.path)
            .output();
        let listed = listing.map(|output| output.stdout).unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        listed.lines().flat_map(str::parse).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::path::Path;
    use std::process::Stdio;

    use super::*;

    #[test]
    fn an_orphan_with_no_environment_is_found() {
        let places = ["/usr/sbin/lsof", "/usr/bin/lsof"];
        if !places.iter().any(|place| Path::new(place).exists()) {
            eprintln!("skipped for want of lsof");
            return;
        }
        let mut tag = Tag::new().unwrap();
        let mut command = Command::new("/bin/sh");
        let script = "exec 3<&0; env -i /bin/sh -c 'read -r line <&3' & echo $!";
        command.args(["-c", script]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        tag.attach_to(&mut command);
        let mut script = command.spawn().unwrap();
        // The orphan ends when this is closed.
        let _input = script.stdin.take();
        let mut printed = BufReader::new(script.stdout.take().unwrap()).lines();
        let orphan: i32 = printed.next().unwrap().unwrap().parse().unwrap();
        script.wait().unwrap();
        assert!(tag.holders().contains(&orphan));
    }
}
