//! Runs a test once as it is, and then again for each of its calls, with that call failing.
//!
//! This file orders the `runs` of a campaign, which workers make. `save` turns them into branches.

mod runs;
mod save;

use std::collections::HashMap;
use std::mem;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use runs::{inject, survey};
pub use save::save;

use crate::domain::faults::{Fault, FaultKind, FaultTarget, lasting_targets};
use crate::domain::report::{Suite, TestRecord};
use crate::domain::system::AdapterError;

#[derive(Clone, Serialize, Deserialize)]
pub enum Work {
    /// The test runs as it is, which finds the targets.
    Survey,
    Inject(Box<FaultTarget>),
    Save(Vec<FaultTarget>),
}

/// A piece of work on one scenario.
pub struct FaultRun {
    pub file: PathBuf,
    pub work: Work,
}

#[derive(Serialize, Deserialize)]
pub struct RunResult {
    pub record: TestRecord,
    pub targets: Vec<FaultTarget>,
}

/// Makes runs side by side, and hands each result over with the index of its run as it comes.
pub type RunAll<'a> =
    &'a dyn Fn(&[FaultRun], &mut dyn FnMut(usize, RunResult)) -> Result<(), AdapterError>;

pub struct Campaign<'a> {
    pub run_all: RunAll<'a>,
    /// It is told of each record as soon as that is in the suite.
    pub show: &'a mut dyn FnMut(&TestRecord),
    /// It keeps what was found before any error.
    pub suite: &'a mut Suite,
}

impl Campaign<'_> {
    /// Runs each test as it is, and gives the runs that would fail its calls. A test that does not pass
    /// goes into the suite instead.
    pub fn plan(&mut self, files: &[PathBuf]) -> Result<Vec<FaultRun>, AdapterError> {
        let run_of = |file: &PathBuf, work| FaultRun {
            file: file.clone(),
            work,
        };
        let surveys = Vec::from_iter(files.iter().map(|file| run_of(file, Work::Survey)));
        let mut runs = Vec::new();
        (self.run_all)(&surveys, &mut |index,
                                       RunResult {
                                           mut record,
                                           targets,
                                       }| {
            let works = targets.into_iter().map(|it| Work::Inject(it.into()));
            runs.extend(works.map(|work| run_of(&files[index], work)));
            if let Some(error) = &mut record.report.error {
                *error = format!(
                    "the test must pass, with no real tool, before its calls can be failed: {error}"
                );
                self.add(record);
            } else {
                self.take_remarks(record);
            }
        })?;
        Ok(runs)
    }

    /// Fails each call of each test in turn.
    pub fn run(&mut self, files: &[PathBuf], saves: bool) -> Result<(), AdapterError> {
        let is_error =
            |run: &FaultRun| matches!(&run.work, Work::Inject(it) if it.kind == FaultKind::Error);
        let (errors, once): (Vec<_>, Vec<_>) = self.plan(files)?.into_iter().partition(is_error);
        self.inject(&once)?;
        let mut lasting = Vec::new();
        for (file, faults) in self.faults_of(files) {
            let targets = lasting_targets(faults.into_iter());
            lasting.extend(targets.into_iter().map(|target| FaultRun {
                file: file.clone(),
                work: Work::Inject(target.into()),
            }));
        }
        self.inject(&lasting)?;
        self.inject(&errors)?;
        if saves {
            self.save(files)?;
        }
        Ok(())
    }

    fn inject(&mut self, runs: &[FaultRun]) -> Result<(), AdapterError> {
        (self.run_all)(runs, &mut |_, result| self.add(result.record))
    }

    fn save(&mut self, files: &[PathBuf]) -> Result<(), AdapterError> {
        let mut runs = Vec::new();
        for (file, faults) in self.faults_of(files) {
            let faults = faults.into_iter();
            let targets = Vec::from_iter(
                faults
                    .filter(|it| it.is_worth_saving())
                    .map(|it| it.target.clone()),
            );
            runs.extend((!targets.is_empty()).then(|| FaultRun {
                file: file.clone(),
                work: Work::Save(targets),
            }));
        }
        (self.run_all)(&runs, &mut |_, RunResult { record, .. }| {
            if record.passed() {
                self.take_remarks(record);
            } else {
                self.add(record);
            }
        })
    }

    /// The faults of each file are in the order of their calls.
    fn faults_of<'f>(&self, files: &'f [PathBuf]) -> Vec<(&'f PathBuf, Vec<&Fault>)> {
        let mut by_name = HashMap::<&str, Vec<&Fault>>::new();
        for record in &self.suite.tests {
            by_name
                .entry(&record.name.file)
                .or_default()
                .extend(&record.fault);
        }
        let with_faults = |file: &'f PathBuf| {
            let mut faults = by_name
                .remove(&*file.display().to_string())
                .unwrap_or_default();
            faults.sort_by_key(|fault| (fault.target.position, fault.target.kind));
            (file, faults)
        };
        files.iter().map(with_faults).collect()
    }

    fn add(&mut self, mut record: TestRecord) {
        self.suite.coverage.add(mem::take(&mut record.coverage));
        (self.show)(&record);
        self.suite.tests.push(record);
    }

    fn take_remarks(&mut self, record: TestRecord) {
        let file = &record.name.file;
        let warnings = record.report.warnings.iter();
        self.suite
            .warnings
            .extend(warnings.map(|it| format!("{file}: {it}")));
        self.suite.coverage.add(record.coverage);
    }
}
