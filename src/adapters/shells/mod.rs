//! The code that `run` prints for a shell to evaluate.
//!
//! Every value in it is quoted, and so stays text. The code is bytes, since a path need not be
//! UTF-8. Statements end in a semicolon, since an `eval` without quotes joins the lines.

mod bats;
mod cmd;
mod cygwin;
mod fish;
mod posix;
mod powershell;

use std::ffi::{OsStr, OsString};

pub use bats::bats_setup;

use super::environment::setting;
use super::os;
use super::search_path::bare_name;
use super::state::SHELL_MARK;
use crate::domain::text::Keyword;
use crate::ports::SessionEnvironment;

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

/// The command that ends a session.
pub struct Cleanup {
    pub argv: Vec<OsString>,
    /// The tag goes into the names of shell functions, so it is unique to the session.
    pub tag: String,
}

impl Cleanup {
    fn command_line(&self, quote: fn(&OsStr) -> Vec<u8>) -> Vec<u8> {
        bstr::join(" ", self.argv.iter().map(|argument| quote(argument)))
    }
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

fn append(code: &mut Vec<u8>, pieces: &[&[u8]]) {
    for piece in pieces {
        code.extend_from_slice(piece);
    }
}

/// The folders of `PATH` that a session decides, joined, and whether the shell's own follow them.
fn path_prefix(inside: &SessionEnvironment, separator: &str) -> (OsString, bool) {
    let folders = inside
        .first_on_path()
        .chain(inside.rest_of_path.iter().flatten());
    let folders: Vec<&OsStr> = folders.map(|folder| folder.as_os_str()).collect();
    (
        folders.join(separator.as_ref()),
        inside.rest_of_path.is_none(),
    )
}

/// A shell that enters a session makes a file whose name is this, followed by its process id.
fn mark_prefix(inside: &SessionEnvironment) -> OsString {
    inside.intercepts.with_file_name(SHELL_MARK).into()
}

/// On Windows a Unix shell has process ids of its own, which must not be taken for those of Windows.
fn unix_mark_prefix(inside: &SessionEnvironment) -> OsString {
    let mut prefix = mark_prefix(inside);
    if cfg!(windows) {
        prefix.push("cygwin-");
    }
    prefix
}
