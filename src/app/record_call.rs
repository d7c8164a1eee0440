//! Records one call of a real tool: what an intercept does when it belongs to a recording.
//!
//! A failure to log spoils the recording, but must not disturb the script.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::Duration;

use bstr::ByteSlice;

use super::record_effects::EffectWatch;
use super::record_inputs::{ended_pipes, keep_input_files, tap_pipes};
use crate::domain::files::FileView;
use crate::domain::recording::{
    CallEnd, CallStart, InputFile, RecordingSettings, Variables, look_at_temporary_entries,
};
use crate::domain::redaction::secret_variables;
use crate::domain::system::{AdapterError, Environment, Exit};
use crate::domain::text::Bytes;
use crate::ports::{CallRecorder, Ended, RunError, ToolRun};

/// Records a call that an intercept received. Any failure leaves the recording incomplete.
pub fn record_intercepted(
    recorder: &dyn CallRecorder,
    files: &dyn FileView,
    environment: &dyn Environment,
    name: &str,
    arguments: Vec<OsString>,
) -> Result<Exit, RunError> {
    let mut argv = arguments;
    argv.insert(0, name.into());
    let exit = if recorder.settings().unrecorded.contains(name) {
        recorder.run_unrecorded(&argv)
    } else {
        record_call(recorder, files, environment, name, &argv).map(|ended| ended.exit)
    };
    exit.inspect_err(|error| recorder.note_fault(&error.to_string()))
}

/// `name` is the bare name of `argv[0]`.
pub fn record_call(
    recorder: &dyn CallRecorder,
    files: &dyn FileView,
    environment: &dyn Environment,
    name: &str,
    argv: &[OsString],
) -> Result<Ended, RunError> {
    let mut start = observe_start(recorder, environment, name, argv)?;
    start.temporary_entries = look_at_temporary_entries(&start, recorder.settings(), files);
    let watch = &recorder.settings().watch;
    let note_fault = |error: AdapterError| recorder.note_fault(&error.to_string());
    if watch.input_files {
        let inputs = keep_input_files(recorder, files, &start);
        start.inputs = inputs.map_err(note_fault).unwrap_or_default();
        start.file_time = recorder.file_time();
    }
    let pipes = tap_pipes(recorder, &start)
        .map_err(note_fault)
        .unwrap_or_default();
    let cwd = start.cwd.path();
    let mut effects = EffectWatch::begin(recorder, files, &start, &cwd);
    if let Err(error) = recorder.log_start(&start) {
        note_fault(error);
    }

    let run = recorder.run_tool(&start, argv, &mut |turn| effects.end_turn(turn))?;

    let pipes = ended_pipes(pipes, watch.input_files);
    if let Err(error) = log_end(recorder, &start, run, effects, pipes) {
        note_fault(error);
    }
    Ok(Ended {
        interrupted_at: run.signalled.then(|| recorder.now()),
        ..Ended::with(run.exit)
    })
}

fn observe_start(
    recorder: &dyn CallRecorder,
    environment: &dyn Environment,
    name: &str,
    argv: &[OsString],
) -> Result<CallStart, AdapterError> {
    let RecordingSettings { watch, places, .. } = recorder.settings();
    let mut start = recorder.observe()?;
    start.argv = vec![name.into()];
    start.argv.extend(argv[1..].iter().map(Bytes::from_os));
    start.secret_variables = secret_variables(&watch.redact_env, environment);
    let variables: Variables = environment.vars().into_iter().collect();
    start.changed_variables = differences(&recorder.settings().environment, &variables);
    for value in variables.into_values() {
        let mentions = |folder: &Bytes| value.contains_str(&**folder);
        if value.contains_str("/tmp/") || places.tmpdir.iter().any(mentions) {
            start.temporary_mentions.push(value);
        }
    }
    Ok(start)
}

fn differences(before: &Variables, now: &Variables) -> BTreeMap<String, Option<Bytes>> {
    let mut changed = BTreeMap::new();
    for name in before.keys().chain(now.keys()) {
        if before.get(name) != now.get(name) {
            changed.insert(name.clone(), now.get(name).cloned());
        }
    }
    changed
}

fn log_end(
    recorder: &dyn CallRecorder,
    start: &CallStart,
    run: ToolRun,
    effects: EffectWatch,
    pipes: Vec<InputFile>,
) -> Result<(), AdapterError> {
    let (files, notes) = effects.finish()?;
    let family = recorder.family();
    // Reading that clock may take a tick, and only the input files need it.
    let mut file_time = Duration::ZERO;
    if recorder.settings().watch.input_files {
        file_time = recorder.file_time();
    }
    recorder.log_end(CallEnd {
        id: start.id.clone(),
        at: recorder.now(),
        exit: run.exit,
        signalled: run.signalled,
        unread: run.unread,
        files,
        notes,
        family,
        pipes,
        output_file: recorder.output_file(),
        file_time,
    })
}
