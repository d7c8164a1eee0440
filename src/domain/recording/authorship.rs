//! Tells what the script wrote from what a real tool did, which a replay may not write again.

use super::call::{CallEnd, RecordedCall, WrittenFile};

/// Whether a replay will have the file as `reader` found it.
pub fn is_there_in_replay(
    file: &WrittenFile,
    reader: &RecordedCall,
    calls: &[RecordedCall],
) -> bool {
    let mut may_be_from_tool = false;
    let mut is_replayed = false;
    for call in calls {
        let Some(end) = &call.end else { continue };
        let ran_meanwhile = (call.start.file_time..end.file_time).contains(&file.changed_at);
        if !ran_meanwhile || call.start.id == reader.start.id {
            continue;
        }
        let is_writer = replay_writes(call, end, file, reader);
        if end.at <= reader.start.at {
            may_be_from_tool = true;
            is_replayed |= is_writer;
        } else if is_writer {
            // The writer was still at work, so what the reader found was chance.
            return false;
        }
    }
    is_replayed || !may_be_from_tool
}

/// Whether the file is as a recorded tool left it, so that the recording has its content already.
pub fn is_from_tool(file: &WrittenFile, reader: &RecordedCall, calls: &[RecordedCall]) -> bool {
    calls.iter().any(|call| {
        call.end.as_ref().is_some_and(|end| {
            (call.start.file_time..end.file_time).contains(&file.changed_at)
                && replay_writes(call, end, file, reader)
        })
    })
}

/// Whether the file was captured from the call, or is where the script sent the call's output.
fn replay_writes(
    call: &RecordedCall,
    end: &CallEnd,
    file: &WrittenFile,
    reader: &RecordedCall,
) -> bool {
    let path = reader.start.cwd.path().join(file.path.path());
    let cwd = call.start.cwd.path();
    let is_captured = end
        .files
        .iter()
        .any(|made| cwd.join(made.path.path()) == path);
    let is_redirected = file.identity.is_some_and(|identity| {
        end.family
            .iter()
            .any(|link| link.output_files.contains(&identity))
            || end.output_file == Some(identity)
    });
    is_captured || is_redirected
}
