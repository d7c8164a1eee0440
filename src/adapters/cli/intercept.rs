//! Being `kubectl`: finds the session or recording that a call belongs to, and answers it.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::args::{Existing, Replay, StateDir};
use super::wiring::{Address, own_program, stderr_palette};
use crate::adapters::caller::ProcessCaller;
use crate::adapters::console::{Terminal, to_stderr};
use crate::adapters::environment::setting;
use crate::adapters::fixtures::FixtureFolder;
use crate::adapters::reporters::describe_call;
use crate::adapters::search_path::{SearchPath, bare_name};
use crate::adapters::state::{DiskSession, Folder, Kind, StateFolder};
use crate::adapters::templates::RENDERERS;
use crate::adapters::workspace::DiskWorkspace;
use crate::adapters::{os, recorders};
use crate::app::clean;
use crate::app::intercept::{Answer, Intercept};
use crate::app::run::SCENARIO_VARIABLE;
use crate::domain::replay::Call;
use crate::domain::system::{Exit, FAILURE};
use crate::domain::text::Bytes;
use crate::ports::OpenSession;

pub fn answer(program: &Path, arguments: Vec<OsString>) -> Result<Exit> {
    let name = bare_name(program.as_os_str());
    let folder_of = |program: &Path| Folder::of_intercepts(program.parent()?);
    // Where an intercept lies says more than variables, which may be scrubbed or belong to another session.
    let installed = folder_of(program).or_else(|| folder_of(&os::invoked_path()?));
    let on_path = || {
        SearchPath::current()
            .candidates(name.as_ref())
            .filter(|path| path.exists())
            .find_map(|path| folder_of(&path))
    };
    let (session, state): (Box<dyn OpenSession>, _) =
        match installed.or_else(|| setting(SCENARIO_VARIABLE).is_none().then(on_path)?) {
            Some(folder) if folder.kind == Kind::Recording => {
                return recorders::shim(folder, &name, arguments);
            }
            Some(folder) => {
                let opened = DiskSession::open(folder.clone()).inspect_err(|error| {
                    DiskSession::note_lost_call_in(&folder, &format!("{error:#}"))
                });
                (
                    Box::new(opened.with_context(|| name.clone())?),
                    StateFolder(folder.root().into()),
                )
            }
            None => hand_made(&name)?,
        };
    let info = session.info();
    clean::expire(&state, info, &Terminal);

    let argv = [name.into()]
        .into_iter()
        .chain(arguments.iter().map(Bytes::from_os))
        .collect();
    // A working folder that was deleted is no reason to refuse a call that does not care.
    let call = Call {
        argv,
        cwd: env::current_dir().map(Bytes::from_os).unwrap_or_default(),
        stdin: None,
    };
    let fixtures = FixtureFolder::beside(&info.key.scenario.path());
    let intercept = Intercept {
        session: &*session,
        caller: &ProcessCaller::new(session.intercepts(), arguments),
        workspace: &DiskWorkspace(fixtures.clone()),
        fixtures: &fixtures,
        renderers: RENDERERS,
        console: &Terminal,
    };
    Ok(match intercept.answer(call)? {
        Answer::Given(exit) => exit,
        Answer::Unexpected(record) => {
            to_stderr(&format!(
                "{}\n",
                describe_call(&info.meta.name, &info.file, &record, None, stderr_palette())
            ));
            Exit::Code(FAILURE)
        }
    })
}

/// A link that the user made starts its session at the first call.
fn hand_made(name: &str) -> Result<(Box<dyn OpenSession>, StateFolder)> {
    if setting(SCENARIO_VARIABLE).is_none() {
        bail!(
            "started as {name:?}, so acting as an intercept, but {SCENARIO_VARIABLE} is not set; the command-line tool's name must start with cli-replay"
        );
    }
    let address = Address::existing(
        None,
        &Existing {
            session: None,
            state: StateDir::default(),
        },
    )?;
    let session = address.with_launcher(&Replay::default(), own_program()?, |launcher| {
        launcher.resume_or_start()
    })?;
    Ok((session, address.state))
}
