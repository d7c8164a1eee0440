//! Being the tool that the tap of an update records.

use std::env;
use std::ffi::OsString;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::wiring::Program;
use crate::adapters::caller::ProcessCaller;
use crate::adapters::console::Terminal;
use crate::adapters::disk::Disk;
use crate::adapters::fixtures::FixtureFolder;
use crate::adapters::recorders::{StandIn, Tap};
use crate::adapters::state::{DiskSession, Folder};
use crate::adapters::templates::RENDERERS;
use crate::adapters::yaml::YamlData;
use crate::app::intercept::{self, CallPorts};
use crate::domain::replay::Call;
use crate::domain::system::Exit;
use crate::domain::text::Bytes;
use crate::domain::update::Guide;
use crate::ports::{CallRecorder, OpenSession};

pub fn answer_for_tool(
    program: &Program,
    tap: &Tap,
    guide: &serde_json::Value,
    stand_in: StandIn,
    name: String,
    arguments: Vec<OsString>,
) -> Result<Exit> {
    let (guide, session) =
        open(program, guide).inspect_err(|error| tap.note_fault(&format!("{error:#}")))?;
    let mut argv = vec![name.into()];
    argv.extend(arguments.iter().map(Bytes::from_os));
    let call = Call {
        argv,
        cwd: env::current_dir().map(Bytes::from_os).unwrap_or_default(),
        ..Call::default()
    };
    let mut caller = ProcessCaller::new(tap.intercepts(), arguments);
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
        tap,
        &guide,
        &stand_in.call,
        stand_in.supply,
        call,
    )?)
}

fn open(program: &Program, guide: &serde_json::Value) -> Result<(Guide, DiskSession)> {
    let guide = Guide::deserialize(guide)?;
    let folder =
        Folder::of_intercepts(&guide.session.path()).context("the update names no session")?;
    Ok((guide, DiskSession::open(folder, program.backends())?))
}
