//! Names the fixtures that an update adds, and finds those that it leaves unused.

use std::collections::{BTreeMap, BTreeSet};

use crate::domain::recording::name_fixtures;
use crate::domain::scenario::{Fixtures, Scenario};
use crate::domain::text::Bytes;

#[derive(Default)]
pub struct FixtureChanges {
    /// For each path in the scenario, the name of the staged content.
    pub written: BTreeMap<Bytes, Bytes>,
    /// These are in the scenario's own folder of fixtures.
    pub unused: BTreeSet<Bytes>,
}

/// With those of the branches.
fn paths_in(scenario: &Scenario) -> BTreeSet<Bytes> {
    BTreeSet::from_iter(scenario.fixtures_of_all_tests())
}

impl FixtureChanges {
    /// A fixture is written over only if it is in `folder`, and what referred to it no longer does.
    pub fn settle(
        old: &Scenario,
        new: &mut Scenario,
        folder: &str,
        existing: &dyn Fixtures,
    ) -> Self {
        let (before, after) = (paths_in(old), paths_in(new));
        let prefix = format!("{folder}/");
        let is_own = |path: &Bytes| {
            path.strip_prefix(prefix.as_bytes())
                .is_some_and(|name| !name.contains(&b'/'))
        };
        let mut changes = Self {
            unused: before
                .difference(&after)
                .filter(|path| is_own(path))
                .cloned()
                .collect(),
            ..Self::default()
        };
        let mut named = new.clone();
        name_fixtures(&mut named);
        for (path, name) in new.fixture_paths().into_iter().zip(named.fixture_paths()) {
            if before.contains(path) {
                continue;
            }
            let name = name.to_string();
            let (stem, role) = name.rsplit_once('.').unwrap_or((&name, ""));
            let mut lasting = Bytes::from(format!("{prefix}{name}"));
            for number in 2.. {
                let is_free = match changes.written.get(&lasting) {
                    Some(staged) => staged == path,
                    None => changes.unused.remove(&lasting) || existing.locate(&lasting).is_err(),
                };
                if is_free {
                    break;
                }
                lasting = format!("{prefix}{stem}_{number}.{role}").into();
            }
            changes
                .written
                .insert(lasting.clone(), std::mem::replace(path, lasting));
        }
        changes
    }
}
