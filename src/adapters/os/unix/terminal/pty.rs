//! The pseudo-terminal of a recorded tool.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::process::{ioctl_tiocsctty, setsid};
use rustix::termios::{
    LocalModes, OptionalActions, SpecialCodeIndex, Termios, Winsize, tcgetattr, tcgetwinsize,
    tcsetattr, tcsetwinsize, ttyname,
};
use rustix_openpty::openpty;

use super::device::has_input;

const LARGEST_PIECE: usize = 16 << 10;

pub struct Pty {
    pub controller: File,
    /// The tool's side, which its streams share.
    user: OwnedFd,
    /// The tool's side once more, which never blocks.
    pub probe: File,
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only Linux shows who holds it")
    )]
    pub path: PathBuf,
}

impl Pty {
    pub fn open(settings: &Termios, size: Option<Winsize>) -> io::Result<Self> {
        let ends = openpty(Some(settings), size.as_ref())?;
        rustix::io::ioctl_fionbio(&ends.controller, true)?;
        let name = ttyname(&ends.user, Vec::new())?;
        let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let pty = Self {
            probe: rustix::fs::open(&*name, flags, Mode::empty())?.into(),
            controller: ends.controller.into(),
            user: ends.user,
            path: OsString::from_vec(name.into_bytes()).into(),
        };
        pty.leave_input_alone()?;
        Ok(pty)
    }

    pub fn stream(&self) -> io::Result<OwnedFd> {
        self.user.try_clone()
    }

    /// Makes this the controlling terminal of the command.
    pub fn control(&self, command: &mut Command) -> io::Result<()> {
        let user = self.stream()?;
        let take_over = move || {
            setsid()?;
            Ok(ioctl_tiocsctty(&user)?)
        };
        // SAFETY: the closure makes two system calls and does not allocate.
        unsafe { command.pre_exec(take_over) };
        Ok(())
    }

    /// The settings as the tool wants them.
    pub fn settings(&self) -> io::Result<Termios> {
        let mut settings = tcgetattr(&self.user)?;
        settings.local_modes -= LocalModes::EXTPROC;
        Ok(settings)
    }

    /// EXTPROC says that input was already echoed and edited. A tool may clear it, as `stty sane` does.
    fn leave_input_alone(&self) -> io::Result<()> {
        let mut settings = tcgetattr(&self.user)?;
        if !settings.local_modes.contains(LocalModes::EXTPROC) {
            settings.local_modes |= LocalModes::EXTPROC;
            tcsetattr(&self.user, OptionalActions::Now, &settings)?;
        }
        Ok(())
    }

    /// The system tells the tool if the size is new.
    pub fn resize(&self, size: Winsize) {
        if tcgetwinsize(&self.controller).is_ok_and(|current| current != size) {
            let _ = tcsetwinsize(&self.controller, size);
        }
    }

    /// Gives nothing if the tool writes nothing in time. A CR-LF is not cut in two.
    pub fn output(&self, timeout: Duration) -> Vec<u8> {
        let mut output = read_ready(&self.controller, LARGEST_PIECE, timeout);
        if output.ends_with(b"\r") {
            output.extend(read_ready(&self.controller, LARGEST_PIECE, Duration::ZERO));
        }
        output
    }

    pub fn offer(&self, keys: &[u8]) -> io::Result<()> {
        self.leave_input_alone()?;
        (&self.controller).write_all(keys)
    }

    /// By itself, this character makes a read give nothing.
    pub fn offer_end(&self) -> io::Result<()> {
        self.offer(&[self.settings()?.special_codes[SpecialCodeIndex::VEOF]])
    }

    pub fn has_unread(&self) -> bool {
        has_input(&self.probe, Duration::ZERO)
    }

    /// How many of the offered bytes the tool has left.
    pub fn unread(&self) -> usize {
        // Asking first makes the system deliver what is still on its way.
        if self.has_unread() {
            crate::adapters::os::unix::output::unread(&self.probe)
        } else {
            0
        }
    }
}

fn read_ready(mut file: &File, most: usize, timeout: Duration) -> Vec<u8> {
    if !has_input(file, timeout) {
        return Vec::new();
    }
    let mut buffer = vec![0; most];
    let length = file.read(&mut buffer).unwrap_or(0);
    buffer.truncate(length);
    buffer
}
