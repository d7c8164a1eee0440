//! Notes how things stand as a session begins, for the criteria that ask what has changed since.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::domain::files::{FileView, tree_digest};
use crate::domain::pattern::{Scope, Variables, filled_in};
use crate::domain::replay::{Baseline, start_key};
use crate::domain::scenario::{Expectation, FileCheck};
use crate::domain::system::{Environment, Places, WORKDIR};
use crate::domain::text::Bytes;
use crate::domain::validation::ValidScenario;

/// An `unchanged` path that is known now gets a digest. Any other is judged by its times.
/// Times also tell a session that `has_backups` which files were there before it.
pub fn take_baseline(
    scenario: &mut ValidScenario,
    places: &Places,
    environment: &dyn Environment,
    files: &dyn FileView,
    has_backups: bool,
) -> Baseline {
    let meta = scenario.meta().clone();
    let variables = Variables::new(&meta, places, environment);
    let relies_on_times = note_unchanged_files(scenario.expectations_mut(), &variables, files);
    let mut steps = scenario.steps_and_stubs();
    let may_replace_files = has_backups && steps.any(|step| step.reply.may_change_files());
    let began = files.fence(relies_on_times || may_replace_files);
    Baseline::of(&meta, environment, began)
}

/// Tells whether any of the paths will have to be judged by its times.
pub fn note_unchanged_files<'a>(
    expectations: impl Iterator<Item = &'a mut Expectation>,
    variables: &Variables,
    files: &dyn FileView,
) -> bool {
    let no_captures = |_: &str| Ok(None);
    let scope = Scope::new(variables, &no_captures);
    let mut digests = HashMap::new();
    let mut relies_on_times = false;
    for expectation in expectations {
        for criterion in &expectation.files {
            if criterion.check != FileCheck::Unchanged {
                continue;
            }
            let paths = possible_paths(&scope, expectation.cwd.as_ref(), &criterion.path);
            relies_on_times |= paths.is_empty() || expectation.cwd.is_none();
            for path in paths {
                let digest = digests
                    .entry(path.clone())
                    .or_insert_with(|| tree_digest(files, &path));
                expectation
                    .files_at_start
                    .insert(start_key(&path), digest.clone());
            }
        }
    }
    relies_on_times
}

/// A call reports its folder with links resolved, and a pattern may spell it either way.
fn possible_paths(scope: &Scope, cwd: Option<&Bytes>, path: &Bytes) -> Vec<PathBuf> {
    let known = |pattern: &Bytes| {
        filled_in(scope, pattern)
            .ok()
            .filter(|filled| !filled.varies)
            .map(|filled| filled.text)
    };
    let workdir = scope.variables.value(WORKDIR);
    let folder = cwd.map_or(Some(workdir.clone()), known);
    let (Some(folder), Some(path)) = (folder, known(path)) else {
        return Vec::new();
    };
    let mut paths = vec![folder.path().join(path.path())];
    if let Ok(below) = folder.path().strip_prefix(workdir.path()) {
        for spelling in scope.variables.spellings(WORKDIR).iter().skip(1) {
            paths.push(spelling.path().join(below).join(path.path()));
        }
    }
    paths
}
