//! Starts bash for the two sides of a plan's line.

use std::ffi::OsString;
use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use crate::adapters::os;
use crate::adapters::programs::bash::{bash_command, find_bash};
use crate::adapters::programs::search_path::{SearchPath, locate};
use crate::adapters::state::InstalledStub;
use crate::domain::scenario::SHELL;
use crate::domain::system::{AdapterError, Exit};
use crate::domain::text::Bytes;
use crate::ports::{CallShell, StubPlan};

pub struct StubShell<'a> {
    pub stub: &'a InstalledStub,
    pub arguments: &'a [OsString],
}

impl StubShell<'_> {
    fn command(&self, code: &[u8]) -> Result<Command> {
        let bash = find_bash().context("a stub needs bash, and there is none on PATH")?;
        let name = self.stub.name().as_ref();
        let mut command = bash_command(&bash, code, name, self.arguments);
        // The call may have a PATH on which the code would find the real tools.
        let path = SearchPath::current();
        if !self.finds_every_stub(&path)? {
            command.env("PATH", path.with(&self.stub.programs()).joined()?);
        }
        Ok(command)
    }

    fn finds_every_stub(&self, path: &SearchPath) -> Result<bool> {
        for entry in fs::read_dir(self.stub.programs())? {
            let found = locate(&entry?.file_name(), path);
            if found.and_then(|file| InstalledStub::at(&file)).is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn expanded(&self, words: &[u8]) -> Result<Vec<Bytes>> {
        // In the list of a loop, an operator is a syntax error, and so cannot start a command.
        let code = [
            b"set -f; for word in ",
            words,
            br#"; do builtin printf '%s\0' "$word"; done"#,
        ];
        let mut command = self.command(&code.concat())?;
        let output = command.stdin(Stdio::null()).output();
        let output = output.context("cannot start bash")?;
        ensure!(
            output.status.success(),
            "bash cannot expand the words: {}",
            output.stderr.lines().next().unwrap_or_default().as_bstr()
        );
        let mut words: Vec<_> = output.stdout.split_str("\0").map(Bytes::from).collect();
        // Nothing follows the end of the last word.
        words.pop();
        Ok(words)
    }
}

impl CallShell for StubShell<'_> {
    fn expand(&self, words: &[u8]) -> Result<Vec<Bytes>, AdapterError> {
        Ok(self.expanded(words)?)
    }

    /// A plan does not keep exit codes, so this process need not stay.
    fn run(&self, code: &[u8]) -> Result<Exit, AdapterError> {
        let exit = os::become_program(self.command(code)?, SHELL.as_ref());
        Ok(exit.context("cannot start bash")?)
    }
}
