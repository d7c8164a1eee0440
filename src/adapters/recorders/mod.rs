//! Watching real calls. Both recorders run each tool through the same tap and read back the same log.

mod capture;
mod draft;
mod facts;
mod input;
mod log;
mod output;
mod tap;
mod tape;

use std::ffi::OsString;
use std::io::{self, IsTerminal};

use anyhow::Result;

use super::process::{NotStarted, command_for, now, run_script};
use super::search_path::{SearchPath, bare_name};
use super::state::Folder;
use crate::domain::recording::{RunFacts, Watch};
use crate::domain::system::Exit;
use crate::ports::{CallRecorder, Ended, Installer, Recording, SessionEnvironment};
use log::{Log, Settings};

pub use draft::ScenarioDraft;

/// Records the command itself, as one call.
pub struct DirectRecorder(pub Folder);

/// Records the calls that a script makes to some commands.
pub struct ShimRecorder<'a> {
    pub folder: Folder,
    pub installer: &'a dyn Installer,
    pub commands: Vec<String>,
}

fn collect(folder: &Folder, mut facts: RunFacts, ended: Ended) -> Recording {
    facts.ended = now();
    let (calls, fault) = match Log(folder.clone()).calls() {
        Ok(calls) => (calls, folder.lost_call()),
        Err(error) => (Vec::new(), Some(format!("{error:#}"))),
    };
    Recording {
        calls,
        spool: Box::new(Log(folder.clone())),
        ended,
        facts,
        fault,
    }
}

impl CallRecorder for DirectRecorder {
    fn record(&self, argv: &[OsString], watch: &Watch) -> Result<Recording> {
        let (log, facts) = (Log(self.0.clone()), facts::survey(argv));
        // What is typed at a terminal is recorded for scripts, which will tell the streams apart.
        let settings = Settings {
            streams_apart: io::stdout().is_terminal(),
            ..log.create(watch, &facts.places)?
        };
        let command = command_for(argv, &SearchPath::current())?;
        let ended = tap::record_call(&log, &settings, &bare_name(&argv[0]), argv, Ok(command))?;
        Ok(collect(&self.0, facts, ended))
    }
}

impl CallRecorder for ShimRecorder<'_> {
    fn record(&self, argv: &[OsString], watch: &Watch) -> Result<Recording> {
        let mut facts = facts::survey(argv);
        Log(self.folder.clone()).create(watch, &facts.places)?;
        let intercepts = self.folder.intercepts();
        self.installer.install(&intercepts, &self.commands)?;
        let (exit, interrupted) = run_script(
            argv,
            &SessionEnvironment {
                intercepts,
                variables: Vec::new(),
            },
        )?;
        facts.interrupted_at = interrupted.unwrap_or_default();
        Ok(collect(
            &self.folder,
            facts,
            Ended {
                exit,
                interrupted: interrupted.is_some(),
            },
        ))
    }
}

/// What an intercept does when its folder belongs to a recording. Without that folder on its `PATH`, the
/// calls that the real tool makes itself are not seen.
pub fn shim(folder: Folder, name: &str, arguments: Vec<OsString>) -> Result<Exit> {
    let (log, path) = (
        Log(folder.clone()),
        SearchPath::current().without(&folder.intercepts()),
    );
    let argv: Vec<OsString> = [name.into()].into_iter().chain(arguments).collect();
    let run = || {
        let command = match path.real_tool(&argv[0]) {
            Some(tool) => Ok(command_for(&[&[tool.into()], &argv[1..]].concat(), &path)?),
            None => Err(NotStarted::not_found(&argv[0])),
        };
        tap::record_call(&log, &log.settings()?, name, &argv, command)
    };
    run()
        .map(|ended| ended.exit)
        .inspect_err(|error| log.note_fault(error))
}
