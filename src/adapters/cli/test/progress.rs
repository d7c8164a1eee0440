//! Collects the records of a run, and shows each as it comes.

use std::collections::BTreeMap;
use std::time::Instant;

use crate::adapters::console::stderr_palette;
use crate::adapters::reporters::{
    Palette, Suite, TestName, TestRecord, progress_lines, test_lines,
};
use crate::adapters::status_area::StatusArea;

/// Tests are known by their place in the plan.
pub struct Progress {
    names: Vec<TestName>,
    running: BTreeMap<usize, Instant>,
    finished: BTreeMap<usize, TestRecord>,
    failed: usize,
    began: Instant,
    area: StatusArea,
    palette: Palette,
}

impl Progress {
    pub fn new(names: Vec<TestName>) -> Self {
        Self {
            names,
            running: BTreeMap::new(),
            finished: BTreeMap::new(),
            failed: 0,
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

    pub fn finish(&mut self, test: usize, record: TestRecord) {
        let lines = test_lines(&record, self.palette);
        self.failed += usize::from(!record.passed());
        self.running.remove(&test);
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
