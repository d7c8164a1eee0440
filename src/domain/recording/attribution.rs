//! Keeps of each call only the changes that are its tool's own, and the inputs that were settled.
//!
//! A replay that made the script's own files would let a script pass that no longer makes them.
//! So a change that is in doubt is left out, with a warning.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::call::{CallEnd, CallStart, InputFile, RecordedCall, RunFacts};
use super::effects::{Attendance, Capture, Obstacle, Uncaptured};
use super::left_out::LeftOut;
use super::pipelines::{Deeds, Neighbours, Target, pipelines, starts_jobs};
use crate::domain::scenario::{FileEffect, FileSource};

enum Author {
    Tool,
    Other,
    InDoubt,
}

/// What the script's text says about the calls of one tool.
struct Hints<'a> {
    everywhere: &'a Deeds,
    starts_jobs: bool,
    neighbours: &'a Neighbours,
}

pub fn attribute(calls: &[RecordedCall], run: &RunFacts) -> (Vec<RecordedCall>, LeftOut) {
    let text = [&*run.sources, &run.command_line, b""].join(&b'\n');
    let pipelines = pipelines(&text);
    let everywhere = Deeds::of(&text);
    let starts_jobs = starts_jobs(&text);
    let rivals = Rivals::of(calls);
    let mut neighbours_of = HashMap::new();
    let mut attributed = calls.to_vec();
    for (index, RecordedCall { start, end }) in attributed.iter_mut().enumerate() {
        let Some(end) = end else { continue };
        let tool = &start.argv[0];
        let neighbours = neighbours_of
            .entry(tool.clone())
            .or_insert_with(|| Neighbours::of(tool, &pipelines));
        let hints = Hints {
            everywhere: &everywhere,
            starts_jobs,
            neighbours,
        };
        drop_raced_inputs(start, end, hints.neighbours);
        if end.notes.attendance != Attendance::Alone {
            keep_own_files(start, end, |file, capture, path| {
                if rivals.have_better_claim(index, path, capture) {
                    return Author::Other;
                }
                hints.author(file, capture, path, &start.cwd.path())
            });
        }
    }
    let left_out = LeftOut::of(&attributed, &everywhere);
    (attributed, left_out)
}

/// What the call found in such a file was chance.
fn drop_raced_inputs(start: &mut CallStart, end: &CallEnd, neighbours: &Neighbours) {
    let is_piped = start.stdin_pipe.is_some() || !start.output_pipes.is_empty();
    let is_raced = |position: usize, input: &InputFile| {
        let is_shared = input.place().is_some_and(|(path, is_folder)| {
            let touches = |target: &Target| {
                target.may_touch(&start.whole_path(path), is_folder, &start.cwd.path())
            };
            neighbours.shared.iter().any(touches)
        });
        (is_piped && is_shared) || end.notes.raced_inputs.contains(&position)
    };
    let inputs = start.inputs.iter().enumerate();
    let settled = inputs.filter(|(position, input)| !is_raced(*position, input));
    start.inputs = settled.map(|(_, input)| input.clone()).collect();
}

fn keep_own_files(
    start: &CallStart,
    end: &mut CallEnd,
    author: impl Fn(&FileEffect, Capture, &Path) -> Author,
) {
    let files = std::mem::take(&mut end.files);
    for (file, capture) in files
        .into_iter()
        .zip(std::mem::take(&mut end.notes.captures))
    {
        let author = author(&file, capture, &start.whole_path(&file.path));
        if !matches!(author, Author::Tool) {
            end.notes
                .timed
                .retain(|timed| timed.effect.path != file.path);
        }
        match author {
            Author::Tool => {
                end.files.push(file);
                end.notes.captures.push(capture);
            }
            Author::Other => {}
            Author::InDoubt => end.notes.uncaptured.push(Uncaptured {
                path: file.path,
                identity: None,
                obstacle: Obstacle::OtherAuthor,
            }),
        }
    }
}

impl Hints<'_> {
    /// The call was not known to be alone.
    fn author(&self, file: &FileEffect, capture: Capture, path: &Path, cwd: &Path) -> Author {
        let Self {
            everywhere,
            starts_jobs,
            neighbours,
        } = *self;
        let (is_named, is_matched) = (capture.sought.is_named, capture.sought.is_matched);
        let is_among = |targets: &[Target]| targets.iter().any(|target| target.is(path, cwd));
        let is_removal = file.source == FileSource::Remove;
        let written_beside = if is_named {
            &neighbours.shared
        } else {
            &neighbours.deeds.written
        };
        if !is_removal && is_among(written_beside) {
            return Author::Other;
        }
        let is_in_doubt = match (is_named, is_matched) {
            // A glob is how the user settles a doubt.
            (true, true) => false,
            (false, false) => starts_jobs || neighbours.are_there,
            _ if is_removal => {
                is_among(&neighbours.deeds.removed)
                    || (starts_jobs && is_among(&everywhere.removed))
            }
            _ => {
                (is_named && neighbours.deeds.unpacks)
                    || (starts_jobs && is_among(&everywhere.written))
            }
        };
        if is_in_doubt {
            Author::InDoubt
        } else {
            Author::Tool
        }
    }
}

/// For each path, the calls that captured it and were not alone.
struct Rivals<'a> {
    calls: &'a [RecordedCall],
    claims: HashMap<PathBuf, Vec<(usize, Capture)>>,
}

impl<'a> Rivals<'a> {
    fn of(calls: &'a [RecordedCall]) -> Self {
        let mut claims = HashMap::<_, Vec<_>>::new();
        for (index, RecordedCall { start, end }) in calls.iter().enumerate() {
            let Some(end) = end
                .as_ref()
                .filter(|end| end.notes.attendance != Attendance::Alone)
            else {
                continue;
            };
            for (file, capture) in end.files.iter().zip(&end.notes.captures) {
                claims
                    .entry(start.whole_path(&file.path))
                    .or_default()
                    .push((index, *capture));
            }
        }
        Self { calls, claims }
    }

    /// A parallel call has, if it names the path or saw a later state of it, and this one does not name it.
    fn have_better_claim(&self, index: usize, path: &Path, own: Capture) -> bool {
        let began_before_end = |one: usize, other: usize| {
            let end = self.calls[other].end.as_ref();
            end.is_some_and(|end| self.calls[one].start.at < end.at)
        };
        let is_better = |&(other, claim): &(usize, Capture)| {
            let overlaps = began_before_end(index, other) && began_before_end(other, index);
            overlaps && (claim.sought.is_named || claim.changed_at > own.changed_at)
        };
        !own.sought.is_named
            && self
                .claims
                .get(path)
                .is_some_and(|claims| claims.iter().any(is_better))
    }
}
