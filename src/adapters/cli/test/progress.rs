//! Collects the records of a run, and shows each as it comes.

use std::collections::BTreeMap;
use std::time::Instant;

use crate::adapters::console::{StatusArea, stderr_palette};
use crate::adapters::reporters::{
    Palette, progress_lines, repeated_failure_lines, set_output_aside, test_lines,
};
use crate::domain::report::{Suite, TestName, TestRecord};

/// Tests are known by their place in the plan.
pub struct RunDisplay {
    names: Vec<TestName>,
    running: BTreeMap<usize, Instant>,
    finished: BTreeMap<usize, TestRecord>,
    failed: usize,
    /// The failures that were shown in full.
    explained: Vec<usize>,
    began: Instant,
    area: StatusArea,
    palette: Palette,
}

impl RunDisplay {
    pub fn new(names: Vec<TestName>) -> Self {
        Self {
            names,
            running: BTreeMap::new(),
            finished: BTreeMap::new(),
            failed: 0,
            explained: Vec::new(),
            began: Instant::now(),
            area: StatusArea::default(),
            palette: stderr_palette(),
        }
    }

    pub fn has_failure(&self) -> bool {
        self.failed > 0
    }

    pub fn start(&mut self, test: usize) {
        self.running.insert(test, Instant::now());
    }

    pub fn finish(&mut self, test: usize, mut record: TestRecord) {
        let repeated =
            |earlier| repeated_failure_lines(&record, &self.finished[earlier], self.palette);
        let repeated = self.explained.iter().find_map(repeated);
        if repeated.is_none() && !record.passed() {
            self.explained.push(test);
        }
        let lines = repeated.unwrap_or_else(|| test_lines(&record, self.palette));
        self.failed += usize::from(!record.passed());
        self.running.remove(&test);
        set_output_aside(&mut record);
        self.finished.insert(test, record);
        self.show(&lines);
    }

    /// Prints `text` above the progress, which is brought up to date.
    pub fn show(&mut self, text: &str) {
        self.area.update(text, || {
            let running = self.running.iter();
            let running =
                Vec::from_iter(running.map(|(test, since)| (&self.names[*test], since.elapsed())));
            let done = (self.finished.len(), self.names.len());
            progress_lines(self.began.elapsed(), done, self.failed, &running)
        });
    }

    /// The records are in the order of the plan, however the tests were timed.
    pub fn end(mut self, suite: &mut Suite) {
        self.area.update("", Vec::new);
        for (test, name) in self.names.into_iter().enumerate() {
            match self.finished.remove(&test) {
                Some(record) => suite.tests.push(record),
                None => suite.skipped.push(name),
            }
        }
    }
}
