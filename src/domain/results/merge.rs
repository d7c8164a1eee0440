//! Merges stored runs, and finds the failures that none of their verdicts tells.

use std::collections::{BTreeMap, BTreeSet};

use super::run::{Outcome, Run, StoredVerdict, UNFINISHED};

/// Runs and verdicts are known by their ids, so one may come twice, and so may an earlier copy of it.
pub struct Merged<T> {
    pub runs: BTreeMap<String, Run>,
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
            if verdict.outcome == Outcome::Unfinished {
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
        let gaps = self.gaps().into_iter();
        errors.extend(gaps.filter(Gap::is_failure).map(|gap| gap.message()));
        errors
    }

    pub fn warnings(&self) -> BTreeSet<String> {
        let harmless = self.gaps().into_iter().filter(|gap| !gap.is_failure());
        let mut warnings = BTreeSet::from_iter(harmless.map(|gap| gap.message()));
        for run in self.runs.values() {
            warnings.extend(run.warnings.iter().cloned());
        }
        warnings
    }

    /// A job that died with its machine leaves no other trace.
    fn gaps(&self) -> Vec<Gap> {
        let mut splits = BTreeMap::<u32, BTreeSet<u32>>::new();
        for (number, count) in self.runs.values().filter_map(|run| run.shard) {
            splits.entry(count).or_default().insert(number);
        }
        let mut gaps = Vec::new();
        for (count, present) in splits {
            if let Some(first_absent) = (1..=count).find(|number| !present.contains(number)) {
                gaps.push(Gap {
                    count,
                    present: present.len(),
                    first_absent,
                });
            }
        }
        gaps
    }
}

/// A split into shards, some of which are absent.
struct Gap {
    count: u32,
    present: usize,
    first_absent: u32,
}

impl Gap {
    /// A job may report on its own shard, but whoever merges several means the whole suite.
    fn is_failure(&self) -> bool {
        self.present > 1
    }

    fn message(&self) -> String {
        let Self {
            count,
            present,
            first_absent,
        } = self;
        format!(
            "the results are from {present} of {count} shards; \
             the first that is missing is {first_absent}/{count}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn copy(is_finished: bool, outcome: Outcome) -> Merged<()> {
        let run = Run {
            is_finished,
            tests: Some(1),
            ..Run::default()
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
            [Outcome::Passed, Outcome::Failed],
            [Outcome::Failed, Outcome::Passed],
        ] {
            let mut merged = copy(true, first);
            merged.add(copy(true, second));
            assert_eq!(merged.verdicts["run/0"].outcome, Outcome::Failed);
        }
    }

    #[test]
    fn a_run_that_was_killed_after_its_last_pass_is_an_error() {
        let mut merged = copy(false, Outcome::Passed);
        assert!(merged.errors()[0].ends_with(UNFINISHED));
        merged.add(copy(true, Outcome::Passed));
        assert_eq!(merged.errors(), [""; 0]);
    }
}
