//! Being `kubectl`: finds the session or recording that a call belongs to, and answers it.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::address::Address;
use super::bats;
use super::options::default_start_options;
use super::stand_in::{answer_for_tool, session_of};
use super::wiring::{Program, installer, own_executable};
use crate::adapters::callers::process::ProcessCaller;
use crate::adapters::console::{Terminal, stderr_palette, to_stderr};
use crate::adapters::environment::{ProcessEnvironment, setting};
use crate::adapters::files::disk::Disk;
use crate::adapters::files::fixtures::FixtureFolder;
use crate::adapters::processes::alarm::ring_and_hold;
use crate::adapters::processes::gate::await_turn;
use crate::adapters::programs::search_path::{SearchPath, bare_name};
use crate::adapters::recorders::{Log, ShimRecorder, StandInMark};
use crate::adapters::reporters::{describe_call, refusal_line};
use crate::adapters::state::{DiskSession, Folder, FolderKind};
use crate::adapters::templates::RENDERERS;
use crate::adapters::yaml::YamlData;
use crate::adapters::{os, seal};
use crate::app::intercept::{Answer, CallPorts, answer};
use crate::app::record::call::record_intercepted;
use crate::app::services::SCENARIO_VARIABLE;
use crate::app::session::start;
use crate::domain::replay::Call;
use crate::domain::scenario::DATE;
use crate::domain::system::{Exit, FAILURE};
use crate::domain::text::Bytes;
use crate::domain::update::RealCalls;
use crate::ports::{CallLog, OpenSession, Sessions};

/// An intercept that a session or a recording installed.
pub struct InstalledIntercept {
    folder: Folder,
    name: String,
}

impl InstalledIntercept {
    fn at(path: &Path) -> Option<Self> {
        Some(Self {
            folder: Folder::of_intercepts(path.parent()?)?,
            name: bare_name(path.as_os_str()),
        })
    }

    /// Where this program lies says more than its first argument, which the caller chooses, and than
    /// variables, which may be scrubbed or belong to another session.
    pub fn of_this_process() -> Option<Self> {
        let invoked = os::invoked_path();
        if let Some(installed) = invoked.as_deref().and_then(Self::at) {
            return Some(installed);
        }
        // The caller may have gone through links of its own, or through a descriptor.
        let file = env::current_exe().ok().or(invoked)?;
        Self::at(&dunce::canonicalize(file).ok()?)
    }

    /// A link or a copy that the user made serves the session that is on `PATH`, if no variable names one.
    fn on_path(name: &str) -> Option<Self> {
        if setting(SCENARIO_VARIABLE).is_some() {
            return None;
        }
        let candidates = SearchPath::current().candidates(name.as_ref());
        let mut installed = candidates
            .iter()
            .filter(|path| path.exists())
            .filter_map(|path| Self::at(path));
        installed.find(|installed| installed.folder.kind != FolderKind::Guard)
    }
}

pub fn answer_installed(
    program: &Program,
    intercept: InstalledIntercept,
    arguments: Vec<OsString>,
) -> Result<Exit> {
    let InstalledIntercept { folder, name } = intercept;
    if folder.kind == FolderKind::Recording {
        return record(program, &ShimRecorder(Log::open(folder)?), name, arguments);
    }
    let session = open_installed(program, &folder).with_context(|| name.clone())?;
    replay(&session, name, arguments)
}

fn record(
    program: &Program,
    shim: &ShimRecorder,
    name: String,
    mut arguments: Vec<OsString>,
) -> Result<Exit> {
    let (settings, plan) = (shim.0.settings(), shim.update_plan()?);
    if let Some(plan) = &plan
        && let Some(stand_in) = StandInMark::take_from(&mut arguments)
    {
        let call = own_call(name, &arguments);
        return answer_for_tool(program, shim, plan, stand_in, call, arguments);
    }
    if settings.keeps_clock && name == DATE {
        return match plan.filter(|plan| plan.real_calls != RealCalls::All) {
            Some(plan) => replay(&session_of(program, &plan)?, name, arguments),
            None => shim.record_date(&arguments),
        };
    }
    if settings.aliased_programs.contains(&name) {
        return shim.run_with_aliases(name.as_ref(), &arguments);
    }
    if let Some(exit) = seal::record_outside(&shim.intercepts().join(&name), &arguments) {
        return Ok(exit);
    }
    Ok(record_intercepted(
        shim.ports(),
        &Disk,
        &ProcessEnvironment,
        &name,
        arguments,
    )?)
}

/// Records a call whose intercept is under the seal.
#[cfg(has_seal)]
pub fn answer_as_helper(program: &Program) -> Result<()> {
    let helper = seal::Helper::take_over()?;
    let intercept = InstalledIntercept::at(&helper.intercept).context("it is no intercept")?;
    let answered = answer_installed(program, intercept, helper.arguments.clone());
    let exit = answered.unwrap_or_else(|error| {
        crate::ports::Console::note(&Terminal, &format!("{error:#}"));
        Exit::Code(FAILURE)
    });
    Ok(helper.finish(exit)?)
}

/// Runs a program that a test runner starts. `words` are the rules, its path and its arguments.
#[cfg(has_seal)]
pub fn launch_sealed(words: &[OsString]) -> Result<Exit> {
    let note_refusal = |intercepts: &Path, reason: &str| match Folder::of_intercepts(intercepts) {
        Some(folder) if folder.kind == FolderKind::Recording => {
            if let Ok(log) = Log::open(folder) {
                log.note_error(reason);
            }
        }
        Some(folder) => DiskSession::note_lost_call_in(&folder, reason),
        None => {}
    };
    seal::launch(words, &note_refusal).context("cannot start a program under the seal")
}

/// `started_as` is the name or the path by which the caller started us.
pub fn answer_by_name(
    program: &Program,
    started_as: &Path,
    arguments: Vec<OsString>,
) -> Result<Exit> {
    let name = bare_name(started_as.as_os_str());
    if let Some(installed) =
        InstalledIntercept::at(started_as).or_else(|| InstalledIntercept::on_path(&name))
    {
        return answer_installed(program, installed, arguments);
    }
    if setting(SCENARIO_VARIABLE).is_none()
        && let Some(stub) = bats::stub_on_path(&name)
    {
        return bats::answer(&stub, &arguments);
    }
    let session = open_hand_made(program, &name)?;
    replay(&*session, name, arguments)
}

fn open_installed(program: &Program, folder: &Folder) -> Result<DiskSession> {
    DiskSession::open(folder.clone(), program.backends())
        .inspect_err(|error| DiskSession::note_lost_call_in(folder, &format!("{error:#}")))
}

/// A link that the user made starts its session at the first call.
fn open_hand_made(program: &Program, name: &str) -> Result<Box<dyn OpenSession>> {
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
        return Ok(session);
    }
    let options = default_start_options(program)?;
    let installer = installer(None, own_executable(false)?)?;
    let entered = program.with_services(&address, &*installer, |services| {
        start::resume_or_start(services, &options)
    })?;
    Ok(entered.session)
}

fn own_call(name: String, arguments: &[OsString]) -> Call {
    let mut argv: Vec<Bytes> = vec![name.into()];
    argv.extend(arguments.iter().map(Bytes::from_os));
    Call {
        argv,
        // A working folder that was deleted is no reason to refuse a call that does not care.
        cwd: env::current_dir().map(Bytes::from_os).unwrap_or_default(),
        ..Call::default()
    }
}

fn replay(session: &dyn OpenSession, name: String, arguments: Vec<OsString>) -> Result<Exit> {
    let info = session.info();
    let is_clock = info.meta.clock.is_some() && name == DATE;
    let call = own_call(name, &arguments);
    if info.holds_calls && !is_clock {
        await_turn(&session.intercepts(), &call.argv)?;
    }
    let ports = CallPorts {
        yaml: &YamlData,
        session,
        caller: &ProcessCaller::new(session.intercepts(), arguments),
        workspace: &Disk,
        fixtures: &FixtureFolder::beside(&info.key.scenario.path()),
        renderers: RENDERERS,
        console: &Terminal,
    };
    match answer(ports, call)? {
        Answer::Given(exit) => Ok(exit),
        Answer::Unexpected(record) => {
            let details = if info.has_report {
                refusal_line(&record)
            } else {
                describe_call(&info.meta.name, &info.file, &record, None, stderr_palette())
            };
            to_stderr(&format!("{details}\n"));
            ring_and_hold(&session.intercepts());
            Ok(Exit::Code(FAILURE))
        }
    }
}
