//! Merges stored runs, and finds the failures that none of their verdicts tells.

use std::collections::{BTreeMap, BTreeSet};

use super::run::{RunDescription, StoredOutcome, StoredVerdict, UNFINISHED};

/// Runs and verdicts are known by their ids, so one may come twice, and so may an earlier copy of it.
pub struct Merged<T> {
    pub runs: BTreeMap<String, RunDescription>,
    pub verdicts: BTreeMap<String, StoredVerdict<T>>,
}

impl<T> Default for Merged<T> {
    fn default() -> Self {
        Self {
            runs: BTreeMap::new(),
            verdicts: BTreeMap::new(),
        }
    }
}

impl<T> Merged<T> {
    pub fn add(&mut self, other: Self) {
        for (id, run) in other.runs {
            if self.runs.get(&id).is_none_or(|known| run.follows(known)) {
                self.runs.insert(id, run);
            }
        }
        for (id, verdict) in other.verdicts {
            let known = self.verdicts.get(&id);
            if known.is_none_or(|known| known.outcome < verdict.outcome) {
                self.verdicts.insert(id, verdict);
            }
        }
    }

    /// An empty shard has no verdict to give, and a run that has no plan says why.
    pub fn lacks_verdicts(&self) -> bool {
        self.verdicts.is_empty() && self.runs.values().all(|run| run.tests.unwrap_or(0) > 0)
    }

    pub fn errors(&self) -> Vec<String> {
        let mut told = BTreeSet::new();
        for verdict in self.verdicts.values() {
            if verdict.outcome == StoredOutcome::Unfinished {
                told.insert(&verdict.run);
            }
        }
        let mut errors = Vec::new();
        for (id, run) in &self.runs {
            if let Some(error) = &run.error {
                errors.push(format!("{}: {error}", run.title()));
            } else if !run.is_finished && !told.contains(id) {
                errors.push(format!("{} {UNFINISHED}", run.title()));
            }
        }
        errors.extend(self.missing_shards());
        errors
    }

    pub fn warnings(&self) -> BTreeSet<String> {
        let runs = self.runs.values();
        runs.flat_map(|run| run.warnings.iter().cloned()).collect()
    }

    /// A job that died with its machine leaves no other trace.
    fn missing_shards(&self) -> Vec<String> {
        let mut splits = BTreeMap::<u32, BTreeSet<u32>>::new();
        for (number, count) in self.runs.values().filter_map(|run| run.shard) {
            splits.entry(count).or_default().insert(number);
        }
        let mut errors = Vec::new();
        for (count, present) in splits {
            if let Some(absent) = (1..=count).find(|number| !present.contains(number)) {
                errors.push(format!(
                    "the results are from {} of {count} shards; the first that is missing is {absent}/{count}",
                    present.len()
                ));
            }
        }
        errors
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn copy(is_finished: bool, outcome: StoredOutcome) -> Merged<()> {
        let run = RunDescription {
            is_finished,
            tests: Some(1),
            ..RunDescription::default()
        };
        let verdict = StoredVerdict {
            run: "run".into(),
            outcome,
            test: (),
        };
        Merged {
            runs: [("run".into(), run)].into(),
            verdicts: [("run/0".into(), verdict)].into(),
        }
    }

    #[test]
    fn a_failure_outlasts_the_pass_that_it_replaced_in_either_order() {
        for [first, second] in [
            [StoredOutcome::Passed, StoredOutcome::Failed],
            [StoredOutcome::Failed, StoredOutcome::Passed],
        ] {
            let mut merged = copy(true, first);
            merged.add(copy(true, second));
            assert_eq!(merged.verdicts["run/0"].outcome, StoredOutcome::Failed);
        }
    }

    #[test]
    fn a_run_that_was_killed_after_its_last_pass_is_an_error() {
        let mut merged = copy(false, StoredOutcome::Passed);
        assert!(merged.errors()[0].ends_with(UNFINISHED));
        merged.add(copy(true, StoredOutcome::Passed));
        assert_eq!(merged.errors(), [""; 0]);
    }
}
