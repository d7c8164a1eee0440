//! Keeps what a call is given to read, as it is before the real tool runs.

use crate::domain::files::{
    FileView, FoundInput, InputSearch, descriptor_of, input_paths, names_under,
};
use crate::domain::recording::{
    CallStart, InputFile, LARGEST_INPUT_FILE, RecordedCall, WrittenFile,
};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::{CallRecorder, PipeTap};

pub fn keep_input_files(
    recorder: &dyn CallRecorder,
    view: &dyn FileView,
    start: &CallStart,
) -> Result<Vec<InputFile>, AdapterError> {
    let settings = recorder.settings();
    let cwd = start.cwd.path();
    let search = InputSearch {
        view,
        cwd: &cwd,
        places: &settings.places,
        state_folder: recorder.state_folder(),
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
                let is_own_output = state.identity.is_some_and(|file| recorder.is_output(file));
                if is_own_output || view.open(&whole).is_err() {
                    continue;
                }
                let mut blob = None;
                if state.length <= LARGEST_INPUT_FILE {
                    let name = format!("{}.input{}", start.id, inputs.len());
                    match recorder.keep_file(&name, &whole, state.length) {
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

/// The next run may start with what this one has left in the folders that it made.
pub fn note_leftovers(view: &dyn FileView, calls: &mut [RecordedCall]) {
    for RecordedCall { start, .. } in calls {
        for input in &mut start.inputs {
            if let InputFile::Made(folder) = input {
                let whole = start.cwd.path().join(folder.path.path());
                folder.left_at_end = names_under(view, &whole).unwrap_or_default();
            }
        }
    }
}

/// A pipe that an argument names, as `<(…)` does, on its way to the tool.
pub struct TappedPipe {
    path: Bytes,
    blob: String,
    tap: Box<dyn PipeTap>,
}

pub fn tap_pipes(
    recorder: &dyn CallRecorder,
    start: &CallStart,
) -> Result<Vec<TappedPipe>, AdapterError> {
    let mut pipes = Vec::new();
    for path in input_paths(&start.argv) {
        let Some(descriptor) = descriptor_of(&path) else {
            continue;
        };
        let blob = format!("{}.pipe{}", start.id, pipes.len());
        if let Some(tap) = recorder.tap_pipe(descriptor, &blob, LARGEST_INPUT_FILE)? {
            pipes.push(TappedPipe { path, blob, tap });
        }
    }
    Ok(pipes)
}

/// A pipe that has not ended is left out, since a replay would wait for its end.
pub fn ended_pipes(pipes: Vec<TappedPipe>, keep_content: bool) -> Vec<InputFile> {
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
