//! `init bats`, the hidden commands behind `stub` and `unstub`, and being a stub.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Write;
use std::path::{self, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};

use super::wiring::own_executable;
use crate::adapters::bats::{StubFiles, StubShell};
use crate::adapters::console::{Terminal, to_stderr, to_stdout};
use crate::adapters::programs::search_path::SearchPath;
use crate::adapters::reporters::{explain_plan, refused_call};
use crate::adapters::shells::bats_setup;
use crate::adapters::state::InstalledStub;
use crate::app::bats::{self, StubAnswer};
use crate::domain::bats::PlanEntry;
use crate::domain::redaction::Redactor;
use crate::domain::scenario::commands::check_name;
use crate::domain::system::{Exit, FAILURE, SUCCESS};
use crate::domain::text::Bytes;
use crate::ports::StubPlan;

#[derive(Clone, Copy, ValueEnum)]
pub enum Runner {
    /// stub and unstub, in place of bats-mock
    Bats,
}

#[derive(Args)]
pub struct StubArgs {
    /// The test's folder of plans
    state: OsString,
    /// $BATS_MOCK_BINDIR
    bin: OsString,
    /// $BATS_OUT
    log: OsString,
    /// The arguments of the shell function
    words: Vec<OsString>,
}

impl StubArgs {
    fn files(&self, name: &OsStr) -> Result<StubFiles> {
        check_name(&Bytes::from_os(name))?;
        ensure!(
            !self.bin.is_empty(),
            "stubs belong to a test, and BATS_TEST_TMPDIR was not set when `init bats` was evaluated"
        );
        let state = PathBuf::from(&self.state);
        // A script that changes its folder would lose a relative entry of PATH, and find the real tool.
        ensure!(
            state.is_absolute(),
            "the temporary folder of bats must be an absolute path, but stubs would lie in {}",
            state.display()
        );
        let bin = path::absolute(&self.bin)?;
        env::join_paths([&bin, &state])
            .with_context(|| format!("cannot put the stubs in {} on PATH", bin.display()))?;
        let name = name.to_string_lossy().into_owned();
        Ok(StubFiles::new(state, bin, name, own_executable(false)?))
    }
}

pub fn init() -> Result<i32> {
    ensure!(cfg!(unix), "stubs for bats do not work on Windows");
    to_stdout(bats_setup(&own_executable(false)?.path))?;
    Ok(SUCCESS)
}

pub fn stub(args: &StubArgs, entry_of: fn(Bytes) -> PlanEntry) -> Result<i32> {
    let [name, lines @ ..] = &args.words[..] else {
        bail!("usage: stub NAME [LINE…]");
    };
    let lines: Vec<_> = lines.iter().map(Bytes::from_os).collect();
    bats::stub(
        &args.files(name)?,
        &lines,
        entry_of,
        Bytes::from_os(&args.log),
    )?;
    Ok(SUCCESS)
}

pub fn unstub(args: &StubArgs) -> Result<i32> {
    let (allows_missing, names) = match &args.words[..] {
        [flag, names @ ..] if flag == "--allow-missing" => (true, names),
        names => (false, names),
    };
    let [name] = names else {
        bail!("usage: unstub [--allow-missing] NAME");
    };
    let files = args.files(name)?;
    let name = name.to_string_lossy();
    match bats::unstub(&files)? {
        None if allows_missing => Ok(SUCCESS),
        None => {
            // These are the words of bats-mock, which a suite may assert on.
            to_stderr(&format!("{name} is not stubbed\n"));
            Ok(FAILURE)
        }
        Some(deviations) if deviations.is_empty() => Ok(SUCCESS),
        Some(deviations) => {
            let redactor = Redactor::for_credentials();
            bail!(explain_plan(&name, &deviations, &redactor))
        }
    }
}

/// A copy of a stub serves the stub of its name that is on `PATH`.
pub fn stub_on_path(name: &str) -> Option<InstalledStub> {
    let candidates = SearchPath::current().candidates(name.as_ref());
    candidates.iter().find_map(|file| InstalledStub::at(file))
}

pub fn answer(stub: &InstalledStub, arguments: &[OsString]) -> Result<Exit> {
    let shell = StubShell { stub, arguments };
    let arguments: Vec<_> = arguments.iter().map(Bytes::from_os).collect();
    let answer = bats::answer(stub, &arguments, &shell, &Terminal);
    match answer.with_context(|| stub.name().to_owned())? {
        StubAnswer::Given(exit) => Ok(exit),
        StubAnswer::Refused(log) => {
            // An assertion may end the test before `unstub` can explain the call.
            if let Some(log) = log
                && let Ok(mut file) = File::options().append(true).open(log.path())
            {
                let line = refused_call(stub.name(), &arguments, &Redactor::for_credentials());
                let _ = file.write_all(line.as_bytes());
            }
            Ok(Exit::Code(FAILURE))
        }
    }
}
