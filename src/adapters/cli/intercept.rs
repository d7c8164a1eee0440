//! Being `kubectl`: finds the session or recording that a call belongs to, and answers it.

use crate::ports::Sessions;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::address::Address;
use super::options::default_start_options;
use super::wiring::{Program, installer, own_executable};
use crate::adapters::caller::ProcessCaller;
use crate::adapters::console::{Terminal, stderr_palette, to_stderr};
use crate::adapters::disk::Disk;
use crate::adapters::environment::{ProcessEnvironment, setting};
use crate::adapters::fixtures::FixtureFolder;
use crate::adapters::os;
use crate::adapters::recorders::Tap;
use crate::adapters::reporters::describe_call;
use crate::adapters::search_path::{SearchPath, bare_name};
use crate::adapters::state::{DiskSession, Folder, Kind};
use crate::adapters::templates::RENDERERS;
use crate::app::intercept::{Answer, CallPorts, answer};
use crate::app::record_call::record_intercepted;
use crate::app::services::SCENARIO_VARIABLE;
use crate::app::{clean, start};
use crate::domain::replay::Call;
use crate::domain::system::{Exit, FAILURE};
use crate::domain::text::Bytes;
use crate::ports::OpenSession;

/// `started_as` is the name or the path by which the caller started us.
pub fn answer_call(program: &Program, started_as: &Path, arguments: Vec<OsString>) -> Result<Exit> {
    let name = bare_name(started_as.as_os_str());
    let (session, state_folder): (Box<dyn OpenSession>, _) = match installed_in(started_as, &name) {
        Some(folder) if folder.kind == Kind::Recording => {
            let tap = Tap::shim(folder)?;
            return Ok(record_intercepted(
                &tap,
                &Disk,
                &ProcessEnvironment,
                &name,
                arguments,
            )?);
        }
        Some(folder) => (
            Box::new(open_installed(program, &folder).context(name.clone())?),
            folder.root().into(),
        ),
        None => open_hand_made(program, &name)?,
    };
    clean::expire(
        &program.state_folder(&state_folder),
        session.info(),
        &Terminal,
    );
    replay(&*session, name, arguments)
}

/// Where an intercept lies says more than variables, which may be scrubbed or belong to another session.
fn installed_in(started_as: &Path, name: &str) -> Option<Folder> {
    let folder_of = |intercept: &Path| Folder::of_intercepts(intercept.parent()?);
    if let Some(folder) = folder_of(started_as) {
        return Some(folder);
    }
    if let Some(folder) = os::invoked_path().and_then(|path| folder_of(&path)) {
        return Some(folder);
    }
    if setting(SCENARIO_VARIABLE).is_some() {
        return None;
    }
    let candidates = SearchPath::current().candidates(name.as_ref());
    candidates
        .iter()
        .filter(|path| path.exists())
        .find_map(|path| folder_of(path))
}

fn open_installed(program: &Program, folder: &Folder) -> Result<DiskSession> {
    DiskSession::open(folder.clone(), program.backends())
        .inspect_err(|error| DiskSession::note_lost_call_in(folder, &format!("{error:#}")))
}

/// A link that the user made starts its session at the first call.
fn open_hand_made(program: &Program, name: &str) -> Result<(Box<dyn OpenSession>, PathBuf)> {
    ensure!(
        setting(SCENARIO_VARIABLE).is_some(),
        "started as {name:?}, so acting as an intercept, but {SCENARIO_VARIABLE} is not set; \
         the command-line tool's name must start with cli-replay"
    );
    let address = Address::existing(None, None, None)?;
    if let Some(session) = program
        .state_folder(&address.state_folder)
        .open(&address.key)?
    {
        return Ok((session, address.state_folder));
    }
    let options = default_start_options(program)?;
    let installer = installer(None, own_executable()?)?;
    let entered = program.with_services(&address, &*installer, |services| {
        start::resume_or_start(services, &options)
    })?;
    Ok((entered.session, address.state_folder))
}

fn replay(session: &dyn OpenSession, name: String, arguments: Vec<OsString>) -> Result<Exit> {
    let info = session.info();
    let mut argv = vec![name.into()];
    argv.extend(arguments.iter().map(Bytes::from_os));
    // A working folder that was deleted is no reason to refuse a call that does not care.
    let cwd = env::current_dir().map(Bytes::from_os).unwrap_or_default();
    let ports = CallPorts {
        session,
        caller: &ProcessCaller::new(session.intercepts(), arguments),
        workspace: &Disk,
        fixtures: &FixtureFolder::beside(&info.key.scenario.path()),
        renderers: RENDERERS,
        console: &Terminal,
    };
    match answer(
        ports,
        Call {
            argv,
            cwd,
            stdin: None,
        },
    )? {
        Answer::Given(exit) => Ok(exit),
        Answer::Unexpected(record) => {
            let details =
                describe_call(&info.meta.name, &info.file, &record, None, stderr_palette());
            to_stderr(&format!("{details}\n"));
            Ok(Exit::Code(FAILURE))
        }
    }
}
