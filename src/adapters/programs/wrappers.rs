//! The batch files that answer a Windows caller who names a command with `.cmd` or `.bat`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::adapters::os;

pub const WRAPPER_ENDINGS: [&str; 2] = [".cmd", ".bat"];
/// The copy of this program that the wrappers start. It lies next to their folder.
pub const WRAPPED_PROGRAM: &str = "cli-replay.exe";
/// The first argument with which a wrapper starts us. The wrapper's own path follows.
pub const WRAPPER_FLAG: &str = "--intercepted-as";

/// The text of every wrapper.
///
/// - It holds no path, whose percent signs and code page would become batch code.
/// - It finds itself in a subroutine. Outside one, cmd puts the working folder in `%~dp0` when the
///   caller quoted a name that was found on `PATH`.
/// - The outer `setlocal` keeps a `!` in an argument. The inner one ends before the program starts,
///   so that the real tool inherits no variable of ours.
/// - The program is the last command, so its exit code is the wrapper's.
pub fn wrapper_text() -> String {
    let start = format!(
        r#"@endlocal & "%_cli_replay_folder%..\{WRAPPED_PROGRAM}" {WRAPPER_FLAG} "%_cli_replay_file%" %*"#
    );
    let lines = [
        "@setlocal EnableExtensions DisableDelayedExpansion",
        "@setlocal",
        "@call :locate",
        "@goto start",
        ":locate",
        r#"@set "_cli_replay_folder=%~dp0""#,
        r#"@set "_cli_replay_file=%~f0""#,
        "@goto :eof",
        ":start",
        &start,
    ];
    lines.join("\r\n") + "\r\n"
}

/// The file name that the caller of this intercept spelt out, such as `az.cmd`. Gives `None` if the
/// bare name leads to the same intercept, since the caller may then have given only that.
pub fn spelt_out(command: &OsStr) -> Option<OsString> {
    if !cfg!(windows) {
        return None;
    }
    let reached = reached_intercept()?;
    let file_name = reached.file_name()?;
    if *command != *os::command_name(file_name) {
        return None;
    }
    let mut names = os::program_file_names(command).into_iter();
    let found_by_bare_name = names.find(|name| reached.with_file_name(name).exists())?;
    (!found_by_bare_name.eq_ignore_ascii_case(file_name)).then(|| file_name.into())
}

fn reached_intercept() -> Option<PathBuf> {
    let mut arguments = env::args_os().skip(1);
    match (arguments.next(), arguments.next()) {
        (Some(flag), Some(wrapper)) if flag == WRAPPER_FLAG => Some(wrapper.into()),
        _ => os::invoked_path(),
    }
}
