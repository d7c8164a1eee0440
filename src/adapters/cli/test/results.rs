//! Stores the verdicts of `test` as they come, if there is a results database.

use std::path::PathBuf;

use anyhow::Result;

use super::args::TestArgs;
use crate::adapters::cli::pooled::TestJob;
use crate::adapters::results::StoredRun;
use crate::domain::report::{Suite, TestRecord};

/// The jobs come first in the stored plan, so they keep their indexes.
#[derive(Default)]
pub struct SuiteResults {
    run: Option<StoredRun>,
    is_judged: Vec<bool>,
}

impl SuiteResults {
    pub fn begin(args: &TestArgs) -> Result<Self> {
        let Some(database) = args.results.database() else {
            return Ok(Self::default());
        };
        let shard = args.shard.and_then(|shard| {
            Option::zip(shard.number.try_into().ok(), shard.count.try_into().ok())
        });
        Ok(Self {
            run: Some(StoredRun::begin(&database, "test", shard)?),
            is_judged: Vec::new(),
        })
    }

    /// `refused` are the paths that failed without being run.
    pub fn plan(&mut self, jobs: &[TestJob], refused: &[TestRecord]) -> Result<()> {
        self.is_judged = vec![false; jobs.len()];
        let Some(run) = &self.run else { return Ok(()) };
        let mut tests = Vec::from_iter(
            jobs.iter()
                .map(|job| (job.name.clone(), job.file.path().into())),
        );
        for record in refused {
            tests.push((record.name.clone(), PathBuf::from(&record.name.file)));
        }
        run.plan(&tests)?;
        for (test, record) in (jobs.len()..).zip(refused) {
            run.judge(test, &tests[test].1, record)?;
        }
        Ok(())
    }

    pub fn judge(&mut self, index: usize, job: &TestJob, record: &TestRecord) -> Result<()> {
        self.is_judged[index] = true;
        match &self.run {
            Some(run) => run.judge(index, &job.file.path(), record),
            None => Ok(()),
        }
    }

    pub fn end(&self, suite: &Suite) -> Result<()> {
        let Some(run) = &self.run else { return Ok(()) };
        let mut skipped = Vec::new();
        for (job, is_judged) in self.is_judged.iter().enumerate() {
            if !is_judged {
                skipped.push(job);
            }
        }
        run.end(&skipped, suite.error.as_deref(), &suite.warnings)
    }
}
