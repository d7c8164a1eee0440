//! The code that `run` prints for a shell to evaluate.
//!
//! Every value in it is quoted, and so stays text. The code is bytes, since a path need not be
//! UTF-8. Statements end in a semicolon, since an `eval` without quotes joins the lines.

mod bats;
mod cmd;
mod code;
mod fish;
mod posix;
mod powershell;

use std::ffi::{OsStr, OsString};

pub use self::code::Cleanup;
use super::environment::setting;
use super::os;
use super::programs::search_path::bare_name;
use crate::domain::text::Keyword;
use crate::ports::SessionEnvironment;

pub use bats::bats_setup;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shell {
    /// One text serves bash, zsh and sh, and tells them apart as it runs.
    Posix,
    Fish,
    /// This serves Windows PowerShell too.
    Pwsh,
    Cmd,
}

impl Keyword for Shell {
    const WORDS: &[(&str, Self)] = &[
        ("bash", Self::Posix),
        ("zsh", Self::Posix),
        ("sh", Self::Posix),
        ("dash", Self::Posix),
        ("ksh", Self::Posix),
        ("fish", Self::Fish),
        ("powershell", Self::Pwsh),
        ("pwsh", Self::Pwsh),
        ("ps", Self::Pwsh),
        ("cmd", Self::Cmd),
    ];
}

impl Shell {
    /// The parent process comes first, since `SHELL` names the login shell and not the one that
    /// runs a script.
    pub fn detect() -> Self {
        if let Some(parent) = os::parent_program()
            && let Some(shell) = Self::from_program(parent.as_os_str())
        {
            return shell;
        }
        if let Some(login_shell) = setting("SHELL")
            && let Some(shell) = Self::from_program(login_shell.as_ref())
        {
            return shell;
        }
        if cfg!(windows) {
            Self::Pwsh
        } else {
            Self::Posix
        }
    }

    fn from_program(program: &OsStr) -> Option<Self> {
        let name = bare_name(program);
        // A name may end in a version, as `zsh-5.9` and `ksh93` do.
        match name.trim_end_matches(|last: char| !last.is_alphabetic()) {
            "ash" | "mksh" | "busybox" => Some(Self::Posix),
            other => Self::from_word(other).ok(),
        }
    }

    /// This is printed before the session is made, and ends a script unless [`Self::finished`]
    /// completes its last command. So a `run` that is killed cannot leave the script with the real tools.
    pub fn unfinished(self) -> &'static str {
        match self {
            Self::Posix => posix::UNFINISHED,
            Self::Fish => fish::UNFINISHED,
            Self::Pwsh => powershell::UNFINISHED,
            // A batch file cannot end its caller.
            Self::Cmd => "",
        }
    }

    pub fn finished(self) -> &'static str {
        match self {
            Self::Posix | Self::Fish => " finished;\n",
            Self::Pwsh => " finished; ",
            Self::Cmd => "",
        }
    }

    /// This code ends a script, but only fails at an interactive prompt.
    pub fn failure(self) -> &'static str {
        match self {
            Self::Posix => posix::FAILURE,
            Self::Fish => fish::FAILURE,
            Self::Pwsh => powershell::FAILURE,
            Self::Cmd => cmd::FAILURE,
        }
    }

    pub fn comment(self, line: &str) -> String {
        match self {
            Self::Posix | Self::Fish | Self::Pwsh => format!("# {line}\n"),
            Self::Cmd => cmd::comment(line),
        }
    }

    /// A variable whose value this shell's code cannot hold as plain text.
    pub fn unquotable(self, inside: &SessionEnvironment) -> Option<&str> {
        let breaks_out = |value: &OsString| value.to_string_lossy().contains(['"', '\r', '\n']);
        let (name, _) = inside
            .variables
            .iter()
            .find(|(_, value)| matches!(self, Self::Cmd) && breaks_out(value))?;
        Some(name)
    }

    /// This code enters a session. PowerShell and cmd get no cleanup, and leave that to `clean`.
    pub fn setup(self, inside: &SessionEnvironment, cleanup: Option<&Cleanup>) -> Vec<u8> {
        match self {
            Self::Posix => posix::setup(inside, cleanup),
            Self::Fish => fish::setup(inside, cleanup),
            Self::Pwsh => powershell::setup(inside),
            Self::Cmd => cmd::setup(inside),
        }
    }
}
