//! Runs the command of `respond.run` inside the session of its call.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, PipeReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result};
use bstr::ByteSlice;

use crate::adapters::os::{self, Standard};
use crate::adapters::processes::command::run_tool;
use crate::adapters::programs::bash::{bash_command, find_bash};
use crate::adapters::programs::installers::made_or_there;
use crate::adapters::programs::search_path::SearchPath;
use crate::domain::replay::Call;
use crate::domain::scenario::SHELL;
use crate::domain::system::Exit;
use crate::ports::Computation;

/// `intercepts` is the folder through which the call came.
pub fn compute(
    computation: &Computation,
    call: &Call,
    arguments: &[OsString],
    intercepts: &Path,
) -> Result<Exit> {
    let bash = find_bash().context("respond.run needs bash, and there is none on PATH")?;
    let bash = startable(bash, intercepts).context("cannot start bash past its own intercept")?;
    let name = call.command().to_os_str_lossy();
    let mut command = bash_command(&bash, computation.code, &name, arguments);
    let (variable, value) = &computation.variable;
    command.env(variable, value);
    command.env("PATH", SearchPath::current().with(intercepts).joined()?);
    let failure = "cannot hand stdin to the command";
    if let Some(stdin) = &call.stdin {
        command.stdin(stdin_copy(stdin, intercepts).context(failure)?);
    } else if !call.heard.is_empty() {
        command.stdin(stdin_after(call.heard.clone()).context(failure)?);
    }
    run_tool(command, SHELL.as_ref())
}

/// The seal turns any program called bash to an intercept of that name, so the one that computes
/// an answer goes by a link of another name. What it starts stays sealed.
fn startable(bash: PathBuf, intercepts: &Path) -> io::Result<PathBuf> {
    if !cfg!(target_os = "linux") || !intercepts.join(SHELL).exists() {
        return Ok(bash);
    }
    let link = intercepts.with_file_name("cli-replay-bash");
    made_or_there(os::symlink(&dunce::canonicalize(bash)?, &link))?;
    Ok(link)
}

/// A nameless file in `folder` that holds the input which matching has read.
pub fn stdin_copy(stdin: &[u8], folder: &Path) -> io::Result<File> {
    let mut copy = tempfile::tempfile_in(folder)?;
    copy.write_all(stdin)?;
    copy.rewind()?;
    Ok(copy)
}

/// The input that was read to rule out a script, and then the rest as it comes.
fn stdin_after(heard: Vec<u8>) -> io::Result<PipeReader> {
    let (reader, mut writer) = io::pipe()?;
    thread::Builder::new().spawn(move || {
        let rest = os::standard(Standard::Input);
        // The command need not read to the end.
        let _ = io::copy(&mut heard.as_slice().chain(&*rest), &mut writer);
    })?;
    Ok(reader)
}
