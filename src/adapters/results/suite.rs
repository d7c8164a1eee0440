//! Turns stored results into the suite that the reports of `test` show.

use std::time::Duration;

use super::read::Results;
use crate::domain::report::{Suite, TestRecord};
use crate::domain::results::{RunDescription, StoredOutcome, UNFINISHED};

/// The errors of the runs are left to the caller, who may have more.
pub fn suite_of(results: Results) -> Suite {
    let mut suite = Suite {
        warnings: Vec::from_iter(results.warnings()),
        ..Suite::default()
    };
    let runs = results.runs;
    let mut verdicts = Vec::from_iter(results.verdicts.into_values());
    verdicts.sort_by_cached_key(|verdict| {
        let name = &verdict.test.name;
        let started = runs.get(&verdict.run).map(|run| &run.started);
        (name.file.clone(), name.branch.clone(), started, name.repeat)
    });
    for verdict in verdicts {
        let name = verdict.test.name;
        match (verdict.test.record, verdict.outcome) {
            (Some(record), _) => {
                suite.seconds += record.seconds;
                suite.tests.push(record);
            }
            (None, StoredOutcome::Skipped) => suite.skipped.push(name),
            (None, StoredOutcome::Withdrawn) => {}
            (None, _) => {
                let run = runs
                    .get(&verdict.run)
                    .map_or("its run".into(), RunDescription::title);
                let error = format!("there is no verdict: {run} {UNFINISHED}");
                let record = TestRecord::of_error(name, error, Duration::ZERO);
                suite.tests.push(record);
            }
        }
    }
    suite
}
