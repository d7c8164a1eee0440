//! Keeps of each call only the changes that are its tool's own, and the inputs that were settled. It
//! warns of the changes that a replay will not make.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem;

use crate::domain::recording::observed::activity::ScriptActivity;
use crate::domain::recording::observed::call::{CallEnd, CallStart, RecordedCall};
use crate::domain::recording::observed::effects::{Capture, Obstacle, TimedEffect, Uncaptured};
use crate::domain::redaction::Redactor;
use crate::domain::text::Bytes;

const MOST_NAMED: usize = 5;

pub fn attribute(
    calls: &[RecordedCall],
    script: Option<&ScriptActivity>,
) -> (Vec<RecordedCall>, LeftOut) {
    let mut claims = HashMap::<&Bytes, Vec<(&RecordedCall, &Capture)>>::new();
    for call in calls {
        for capture in call.end.iter().flat_map(|end| &end.notes.captures) {
            claims
                .entry(&capture.real)
                .or_default()
                .push((call, capture));
        }
    }
    let mut attributed = calls.to_vec();
    let mut left_out = LeftOut::default();
    for (RecordedCall { start, end }, call) in attributed.iter_mut().zip(calls) {
        let Some(end) = end else { continue };
        let during = start.at..end.at;
        let callers_files = drop_callers_changes(start, end, script);
        let files = mem::take(&mut end.files).into_iter();
        for (file, capture) in files.zip(&end.notes.captures) {
            let is_timed = end.notes.timed.iter().any(|it| it.effect.path == file.path);
            let is_scripts = script.is_some_and(|it| it.changed(&capture.real.path(), &during));
            let is_callers = is_scripts || callers_files.contains(&file.path);
            let mut others = claims[&capture.real].iter();
            let is_others = others.any(|&other| has_better_claim(other, (call, capture)));
            if (is_timed || !is_callers) && !is_others {
                end.files.push(file);
            } else if script.is_none() && !is_others {
                left_out.add(start, file.path, Obstacle::CallersTurn);
            }
        }
        for Uncaptured { path, obstacle } in &end.notes.uncaptured {
            if !script.is_some_and(|it| it.changed(&start.whole_path(path), &during)) {
                left_out.add(start, path.clone(), *obstacle);
            }
        }
        for (position, input) in start.inputs.iter().enumerate() {
            let whole = start.whole_path(input.path());
            let is_fed_by_writer = |it: &ScriptActivity| {
                start.stdin_pipe.is_some()
                    && it.writers_pipes.get(&whole) == start.stdin_pipe.as_ref()
            };
            if script
                .is_some_and(|it| it.changed_at_or_under(&whole, &during) || is_fed_by_writer(it))
            {
                end.notes.raced_inputs.push(position);
            }
        }
    }
    (attributed, left_out)
}

/// Gives their paths. Where the seal did not watch, a change in the caller's turn is the caller's.
fn drop_callers_changes(
    start: &CallStart,
    end: &mut CallEnd,
    script: Option<&ScriptActivity>,
) -> Vec<Bytes> {
    let is_callers = |timed: &mut TimedEffect| {
        let whole = start.whole_path(&timed.effect.path);
        match (script, &timed.callers_turn) {
            (Some(script), Some(turn)) => script.changed(&whole, turn),
            (None, turn) => turn.is_some(),
            (Some(_), None) => false,
        }
    };
    let dropped = end.notes.timed.extract_if(.., is_callers);
    dropped.map(|timed| timed.effect.path).collect()
}

/// A parallel call has, if it names the path or saw a later state of it, and this one does not name it.
fn has_better_claim(
    (other, claim): (&RecordedCall, &Capture),
    (call, own): (&RecordedCall, &Capture),
) -> bool {
    let began_before_end = |one: &RecordedCall, next: &RecordedCall| {
        next.end.as_ref().is_some_and(|end| one.start.at < end.at)
    };
    let overlaps = began_before_end(call, other) && began_before_end(other, call);
    overlaps && !own.sought.is_named && (claim.sought.is_named || claim.changed_at > own.changed_at)
}

/// The paths that were left out, by command and by the reason.
#[derive(Default)]
pub struct LeftOut(BTreeMap<(Bytes, Obstacle), BTreeSet<Bytes>>);

impl LeftOut {
    fn add(&mut self, call: &CallStart, path: Bytes, obstacle: Obstacle) {
        let paths = self.0.entry((call.argv[0].clone(), obstacle)).or_default();
        paths.insert(path);
    }

    pub fn warnings(&self, redactor: &Redactor) -> Vec<String> {
        let mut warnings = Vec::new();
        for ((command, obstacle), paths) in &self.0 {
            let shown = paths
                .iter()
                .take(MOST_NAMED)
                .map(|path| redactor.mask(path).to_string());
            let mut list = shown.collect::<Vec<_>>().join(", ");
            if paths.len() > MOST_NAMED {
                list += &format!(" and {} more", paths.len() - MOST_NAMED);
            }
            let reason = match obstacle {
                Obstacle::TooLarge => {
                    "it added more than 1 MiB or 100 entries to its folder; name what a replay needs with --capture-files"
                }
                Obstacle::OutOfReach => {
                    "a replay writes only under the call's working folder and the paths that it names; make the call from that folder"
                }
                Obstacle::CallersTurn => "it changed while the tool was waiting for its caller",
                Obstacle::Unreadable => "it could not be read",
                Obstacle::OtherAuthor => {
                    "another process may have made that change; if the tool did, name it with --capture-files"
                }
            };
            warnings.push(format!(
                "not captured from {command}: {list}, since {reason}"
            ));
        }
        warnings
    }
}
