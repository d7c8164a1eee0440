//! Runs a command for real and stores its calls as a scenario.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Read;

use super::record_again::take_up_settings;
use super::record_call::record_call;
use super::record_check::Rehearsal;
use super::record_options::RecordOptions;
use super::recorded::Recorded;
use super::recorder::{Ran, RecordError, Recorder};
use super::services::Services;
use super::start::StartOptions;
use super::supervise::Supervision;
use crate::domain::limits::KEPT_STREAM_BYTES;
use crate::domain::recording::Channel;
use crate::domain::scenario::{SealMode, commands};
use crate::domain::system::KeptStream;
use crate::ports::{Recording, ScriptInput, ScriptOutput};

/// `start` is for the replays of a check, and bounds the commands that may be recorded.
pub fn record(
    services: &Services,
    argv: &[OsString],
    asked: &RecordOptions,
    start: &StartOptions,
) -> Result<Recorded, RecordError> {
    let started = services.programs.bare_name(&argv[0]);
    let options = take_up_settings(services, asked, &started)?;
    let mut recorder = Recorder::prepare(services, argv, options, start)?;
    let mut rehearsal = None;
    if recorder.options.check {
        rehearsal = Some(Rehearsal::prepare(services, argv, start, &recorder.facts)?);
    }
    let ran = if recorder.options.commands.is_empty() {
        run_tool(services, &recorder, &started)?
    } else {
        run_script(services, &mut recorder, &started)?
    };
    Ok(recorder.save(services, ran, rehearsal))
}

/// The command is itself the one step.
fn run_tool(services: &Services, recorder: &Recorder, name: &str) -> Result<Ran, RecordError> {
    let Services {
        files, environment, ..
    } = *services;
    commands::check_name(name.as_bytes())?;
    recorder.allowlist.check(name)?;
    let recording = recorder.begin(services, BTreeSet::new())?;
    let mut ended = record_call(
        recording.recorder(),
        files,
        environment,
        name,
        &recorder.argv,
    )?;
    ended.streams.stdin = input_of_only_call(&*recording).unwrap_or_default();
    Ok(Ran {
        recording,
        ended,
        sealed: false,
    })
}

fn run_script(
    services: &Services,
    recorder: &mut Recorder,
    started: &str,
) -> Result<Ran, RecordError> {
    let watched = recorder.choose_commands(services, Some(started))?;
    // Real tools may need rights that the seal withholds, so it is used only if it is asked for.
    let seal = recorder.options.seal.unwrap_or(SealMode::Off);
    let mut supervision = Supervision::choose(services, seal, &recorder.meta, &watched.all)?;
    supervision.launch.input = ScriptInput::Kept;
    if recorder.options.expect_output {
        supervision.launch.output = ScriptOutput::Shown;
    }
    let (recording, inside) = recorder.intercept(services, &watched)?;
    let argv = supervision.intercepted_argv(services, &recorder.argv, None);
    let ended = supervision.run(services, &argv, &inside)?;

    recorder.warnings.extend(supervision.warnings(&ended));
    recorder.note_unrecorded(services, &*recording);
    Ok(Ran {
        recording,
        ended,
        sealed: supervision.sealed,
    })
}

/// A log that cannot be read is reported when the recording is saved.
fn input_of_only_call(recording: &dyn Recording) -> Option<KeptStream> {
    let call = recording.calls().ok()?.pop()?;
    let offered = recording
        .spool()
        .stream(&call.start.id, Channel::Stdin)
        .ok()?;
    let mut input = Vec::new();
    offered
        .take(KEPT_STREAM_BYTES as u64 + 1)
        .read_to_end(&mut input)
        .ok()?;
    let mut kept = KeptStream::default();
    kept.append(&input);
    Some(kept)
}
