//! Warns of the changes to files that a replay will not make.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::call::RecordedCall;
use super::effects::{Obstacle, Uncaptured};
use super::pipelines::{Deeds, Target};
use crate::domain::redaction::Redactor;
use crate::domain::text::Bytes;

const MOST_NAMED: usize = 5;

/// The paths that were left out, by command and by the reason.
#[derive(Default)]
pub struct LeftOut(BTreeMap<(Bytes, Obstacle), BTreeSet<Bytes>>);

impl LeftOut {
    /// What a replay makes by other means needs no warning.
    pub fn of(calls: &[RecordedCall], script: &Deeds) -> Self {
        let ended = || {
            calls
                .iter()
                .filter_map(|call| Some((&call.start, call.end.as_ref()?)))
        };
        let mut captured = HashSet::new();
        let mut outputs = HashSet::new();
        for (start, end) in ended() {
            captured.extend(end.files.iter().map(|file| start.whole_path(&file.path)));
            outputs.extend(end.output_file);
        }
        let mut left_out = Self::default();
        for (start, end) in ended() {
            for Uncaptured {
                path,
                identity,
                obstacle,
            } in &end.notes.uncaptured
            {
                let whole = start.whole_path(path);
                // Only an addition has an identity. A named path that is in doubt is always reported.
                let is_explained = identity.is_some_and(|file| {
                    let is_target = |target: &Target| target.is(&whole, &start.cwd.path());
                    outputs.contains(&file)
                        || captured.contains(&whole)
                        || script.written.iter().any(is_target)
                });
                if *obstacle != Obstacle::OtherAuthor || !is_explained {
                    let paths = left_out
                        .0
                        .entry((start.argv[0].clone(), *obstacle))
                        .or_default();
                    paths.insert(path.clone());
                }
            }
        }
        left_out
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
