//! Being the tool that the tap of an update records.

use std::ffi::OsString;

use anyhow::{Context, Result};

use super::wiring::Program;
use crate::adapters::callers::process::ProcessCaller;
use crate::adapters::console::Terminal;
use crate::adapters::files::disk::Disk;
use crate::adapters::files::fixtures::FixtureFolder;
use crate::adapters::recorders::{ShimRecorder, StandInMark};
use crate::adapters::state::{DiskSession, Folder};
use crate::adapters::templates::RENDERERS;
use crate::adapters::yaml::YamlData;
use crate::app::intercept::{self, CallPorts};
use crate::domain::replay::Call;
use crate::domain::system::Exit;
use crate::domain::update::UpdatePlan;
use crate::ports::{CallLog, OpenSession};

pub fn answer_for_tool(
    program: &Program,
    shim: &ShimRecorder,
    plan: &UpdatePlan,
    stand_in: StandInMark,
    call: Call,
    arguments: Vec<OsString>,
) -> Result<Exit> {
    let session =
        session_of(program, plan).inspect_err(|error| shim.0.note_error(&format!("{error:#}")))?;
    let mut caller = ProcessCaller::new(shim.intercepts(), arguments);
    caller.tool = stand_in.tool;
    let ports = CallPorts {
        yaml: &YamlData,
        session: &session,
        caller: &caller,
        workspace: &Disk,
        fixtures: &FixtureFolder::beside(&session.info().key.scenario.path()),
        renderers: RENDERERS,
        console: &Terminal,
    };
    Ok(intercept::stand_in(
        ports,
        &shim.0,
        plan,
        &stand_in.call,
        stand_in.supply,
        call,
    )?)
}

pub fn session_of(program: &Program, plan: &UpdatePlan) -> Result<DiskSession> {
    let folder =
        Folder::of_intercepts(&plan.session.path()).context("the update names no session")?;
    DiskSession::open(folder, program.backends())
}
