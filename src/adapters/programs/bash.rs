//! Starting bash on a command that computes an answer.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;

use super::search_path::SearchPath;
use crate::adapters::state::InstalledStub;
use crate::domain::scenario::SHELL;

/// These serve a call whose `PATH` has no bash.
const USUAL_PLACES: [&str; 2] = ["/bin/bash", "/usr/bin/bash"];

/// The first bash on `PATH` that is no intercept, no stub, and no script that stands in for it.
pub fn find_bash() -> Option<PathBuf> {
    let path = SearchPath::current().without_any_session();
    let on_path = path.real_tools(SHELL.as_ref());
    let usual = USUAL_PLACES.into_iter().map(PathBuf::from);
    on_path
        .chain(usual)
        .find(|file| is_compiled(file) && InstalledStub::at(file).is_none())
}

fn is_compiled(path: &Path) -> bool {
    let mut start = [0; 2];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start != *b"#!"
}

/// The code sees `name` as `$0` and the arguments as `$1…`, so none of them is ever read as code.
///
/// No start-up file is read and no option is inherited, since either could print, or put a real
/// tool in front of its intercept.
pub fn bash_command(bash: &Path, code: &[u8], name: &OsStr, arguments: &[OsString]) -> Command {
    let mut command = Command::new(bash);
    // Without --norc, bash reads ~/.bashrc when its stdin is a socket.
    command.args(["--norc", "-c", "--"]);
    match env::var_os("BASH_ENV") {
        Some(file) => {
            // The scripts that the code starts still get the variable.
            let code = [b"export BASH_ENV=\"$1\"; shift; ", code].concat();
            command.arg(code.to_os_str_lossy()).arg(name).arg(file);
            command.env_remove("BASH_ENV");
        }
        None => {
            command.arg(code.to_os_str_lossy()).arg(name);
        }
    }
    command.args(arguments);
    command.env_remove("SHELLOPTS").env_remove("BASHOPTS");
    command
}
