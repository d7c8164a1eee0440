//! Records one call of a real tool: what an intercept does when it belongs to a recording.
//!
//! A failure to log spoils the recording, but must not disturb the script.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::Duration;

use bstr::ByteSlice;

use super::effects::EffectWatch;
use crate::domain::files::{FileView, FoundInput, InputSearch, descriptor_of, input_paths};
use crate::domain::recording::{
    CallEnd, CallSettings, CallStart, InputFile, LARGEST_INPUT_FILE, Variables, WrittenFile,
    look_at_temporary_entries,
};
use crate::domain::redaction::secret_variables;
use crate::domain::scenario::SLEEP;
use crate::domain::system::{AdapterError, Environment, Exit};
use crate::domain::text::Bytes;
use crate::ports::{CallLog, Ended, PipeTap, RecorderPorts, RunError, ToolRun};

/// Records a call that an intercept received. Any failure leaves the recording incomplete.
pub fn record_intercepted(
    ports: RecorderPorts,
    files: &dyn FileView,
    environment: &dyn Environment,
    name: &str,
    mut arguments: Vec<OsString>,
) -> Result<Exit, RunError> {
    arguments.insert(0, name.into());
    let ended = record_call(ports, files, environment, name, &arguments);
    Ok(ended
        .inspect_err(|error| ports.log.note_error(&error.to_string()))?
        .exit)
}

/// `name` is the bare name of `argv[0]`.
pub fn record_call(
    ports: RecorderPorts,
    files: &dyn FileView,
    environment: &dyn Environment,
    name: &str,
    argv: &[OsString],
) -> Result<Ended, RunError> {
    let RecorderPorts {
        recorder,
        log,
        observer,
    } = ports;
    let mut start = observe_start(ports, environment, name, argv)?;
    start.temporary_entries = look_at_temporary_entries(&start, log.settings(), files);
    let watch = &log.settings().watch;
    let note_error = |error: AdapterError| log.note_error(&error.to_string());
    if watch.input_files {
        let inputs = keep_input_files(ports, files, &start);
        start.inputs = inputs.map_err(note_error).unwrap_or_default();
    }
    if watch.input_files || watch.named_files {
        start.file_time = observer.file_time();
    }
    let pipes = tap_pipes(log, &start)
        .map_err(note_error)
        .unwrap_or_default();
    let cwd = start.cwd.path();
    let mut effects = EffectWatch::begin(ports, files, &start, &cwd);
    if let Err(error) = log.log_start(&start) {
        note_error(error);
    }

    let run = recorder.run_tool(&start, argv, &mut |turn| effects.end_turn(turn))?;

    let pipes = ended_pipes(pipes, watch.input_files);
    if let Err(error) = log_end(ports, &start, run, effects, pipes) {
        note_error(error);
    }
    Ok(Ended {
        interrupted_at: run.signalled.then(|| observer.now()),
        ..Ended::with(run.exit)
    })
}

fn observe_start(
    RecorderPorts { log, observer, .. }: RecorderPorts,
    environment: &dyn Environment,
    name: &str,
    argv: &[OsString],
) -> Result<CallStart, AdapterError> {
    let CallSettings {
        watch,
        places,
        recorder,
        ..
    } = log.settings();
    let mut start = observer.observe(*recorder)?;
    start.has_job_beside = name == SLEEP && observer.has_unrecorded_job(*recorder);
    start.argv = vec![name.into()];
    start.argv.extend(argv[1..].iter().map(Bytes::from_os));
    start.secret_variables = secret_variables(&watch.redact_env, environment);
    let variables: Variables = environment.vars().into_iter().collect();
    start.changed_variables = differences(&log.settings().environment, &variables);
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
    RecorderPorts { log, observer, .. }: RecorderPorts,
    start: &CallStart,
    run: ToolRun,
    effects: EffectWatch,
    pipes: Vec<InputFile>,
) -> Result<(), AdapterError> {
    let (files, notes) = effects.finish()?;
    // Reading that clock may take a tick, and only the input files need it.
    let mut file_time = Duration::ZERO;
    if log.settings().watch.input_files {
        file_time = observer.file_time();
    }
    log.log_end(CallEnd {
        id: start.id.clone(),
        at: observer.now(),
        exit: run.exit,
        signalled: run.signalled,
        unread: run.unread,
        files,
        notes,
        pipes,
        output_file: observer.outputs()[0],
        file_time,
    })
}

fn keep_input_files(
    RecorderPorts { log, observer, .. }: RecorderPorts,
    view: &dyn FileView,
    start: &CallStart,
) -> Result<Vec<InputFile>, AdapterError> {
    let settings = log.settings();
    let cwd = start.cwd.path();
    let search = InputSearch {
        view,
        cwd: &cwd,
        places: &settings.places,
        state_folder: log.state_folder(),
        began: settings.file_time,
    };
    let mut inputs = Vec::new();
    for found in search.find(&start.argv) {
        match found {
            FoundInput::Old { path, is_folder } => {
                let path = Bytes::from_os(path);
                inputs.push(InputFile::Old { path, is_folder });
            }
            FoundInput::Made(folder) => inputs.push(InputFile::Made(folder)),
            FoundInput::Written {
                path,
                state,
                changed_at,
                is_in_folder,
            } => {
                let whole = cwd.join(&path);
                let is_own_output =
                    state.identity.is_some() && observer.outputs().contains(&state.identity);
                if is_own_output || view.open(&whole).is_err() {
                    continue;
                }
                let mut blob = None;
                if state.length <= LARGEST_INPUT_FILE {
                    let name = format!("{}.input{}", start.id, inputs.len());
                    match log.keep_file(&name, &whole, state.length) {
                        Ok(()) => blob = Some(name.into()),
                        // Another process has removed it since it was listed.
                        Err(_) if view.state(&whole).is_none() => continue,
                        Err(error) => return Err(error),
                    }
                }
                inputs.push(InputFile::Written(WrittenFile {
                    path: Bytes::from_os(path),
                    blob,
                    changed_at,
                    identity: state.identity,
                    is_in_folder,
                }));
            }
        }
    }
    Ok(inputs)
}

/// A pipe that an argument names, as `<(…)` does, on its way to the tool.
struct TappedPipe {
    path: Bytes,
    blob: String,
    tap: Box<dyn PipeTap>,
}

fn tap_pipes(log: &dyn CallLog, start: &CallStart) -> Result<Vec<TappedPipe>, AdapterError> {
    let mut pipes = Vec::new();
    for path in input_paths(&start.argv) {
        let Some(descriptor) = descriptor_of(&path) else {
            continue;
        };
        let blob = format!("{}.pipe{}", start.id, pipes.len());
        if let Some(tap) = log.tap_pipe(descriptor, &blob, LARGEST_INPUT_FILE)? {
            pipes.push(TappedPipe { path, blob, tap });
        }
    }
    Ok(pipes)
}

/// A pipe that has not ended is left out, since a replay would wait for its end.
fn ended_pipes(pipes: Vec<TappedPipe>, keep_content: bool) -> Vec<InputFile> {
    let mut inputs = Vec::new();
    for TappedPipe { path, blob, tap } in pipes {
        if let Some(length) = tap.length_at_end() {
            let is_kept = keep_content && length <= LARGEST_INPUT_FILE;
            let blob = is_kept.then(|| blob.into());
            inputs.push(InputFile::Pipe { path, blob });
        }
    }
    inputs
}
