//! Runs jobs side by side, each in a worker process.
//!
//! Supervising a script takes a whole process, since orphans, signals and the seal belong to one.
//! A worker is this program again. It reads jobs from stdin, one line of JSON each, answers on
//! stdout, and is used for job after job. The end of its stdin tells it to end its script and
//! leave, so it does that even when the pool is killed.

mod serve;
mod worker;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use self::worker::{Worker, WorkerLine};
use super::os::{self, Orphans};

pub use serve::{Job, serve};

const TICK: Duration = Duration::from_millis(50);
/// A worker has this long beyond its job's timeout, to copy a folder and to end leftovers.
const SLACK: Duration = Duration::from_secs(120);
/// A worker has this long to end its script once it is told to.
const TIME_TO_LEAVE: Duration = Duration::from_secs(15);

/// Jobs are known by their index.
pub enum PoolEvent<T> {
    Started(usize),
    Finished {
        job: usize,
        took: Duration,
        result: Result<T, Lost>,
    },
    /// Time has passed, so a display of progress may be out of date.
    Tick,
}

/// Why a job has no result. Its processes are gone, but its sandbox and its session are not.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Lost(String);

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Complete,
    /// A signal ended the running jobs, and no more were started.
    Interrupted,
}

pub struct Pool {
    pub program: PathBuf,
    /// These make the program call [`serve`].
    pub arguments: Vec<OsString>,
    pub size: NonZeroUsize,
}

impl Pool {
    /// Starts the jobs in order, until `listener` breaks. Each that starts also finishes.
    ///
    /// From here on, a signal that asks this process to stop no longer kills it.
    pub fn run<J: Job>(
        &self,
        jobs: &[J],
        listener: &mut dyn FnMut(PoolEvent<J::Output>) -> ControlFlow<()>,
    ) -> Result<Ending> {
        os::catch_stop_requests().context("cannot catch signals")?;
        let (sender, messages) = mpsc::channel();
        let mut run = Run {
            pool: self,
            jobs,
            listener,
            sender,
            orphans: Orphans::adopt(),
            workers: Vec::new(),
            next: 0,
            is_closed: false,
            earlier_requests: os::stop_requests(),
        };
        let mut last_tick = Instant::now();
        loop {
            run.hand_out();
            if run.workers.is_empty() {
                break;
            }
            if let Ok(message) = messages.recv_timeout(TICK.saturating_sub(last_tick.elapsed())) {
                run.receive(message);
            }
            if last_tick.elapsed() >= TICK {
                last_tick = Instant::now();
                run.tick();
            }
        }
        Ok(match run.stop_requests() {
            0 => Ending::Complete,
            _ => Ending::Interrupted,
        })
    }
}

struct Run<'a, J: Job> {
    pool: &'a Pool,
    jobs: &'a [J],
    listener: &'a mut dyn FnMut(PoolEvent<J::Output>) -> ControlFlow<()>,
    sender: Sender<WorkerLine>,
    orphans: Orphans,
    workers: Vec<Worker>,
    next: usize,
    is_closed: bool,
    earlier_requests: usize,
}

impl<J: Job> Run<'_, J> {
    fn stop_requests(&self) -> usize {
        os::stop_requests() - self.earlier_requests
    }

    fn tell(&mut self, event: PoolEvent<J::Output>) {
        self.is_closed |= (self.listener)(event).is_break();
    }

    fn has_work(&self) -> bool {
        self.next < self.jobs.len() && !self.is_closed && self.stop_requests() == 0
    }

    fn hand_out(&mut self) {
        while self.has_work() {
            let idle = self.workers.iter().position(Worker::is_idle);
            if idle.is_none() && self.workers.len() >= self.pool.size.get() {
                return;
            }
            let job = self.next;
            self.next += 1;
            self.tell(PoolEvent::Started(job));
            if let Err(error) = self.start(job, idle) {
                self.tell(PoolEvent::Finished {
                    job,
                    took: Duration::ZERO,
                    result: Err(Lost(format!("cannot start a worker process: {error:#}"))),
                });
            }
        }
        let is_interrupted = self.stop_requests() > 0;
        for worker in &mut self.workers {
            if worker.is_idle() || is_interrupted {
                worker.dismiss(TIME_TO_LEAVE);
            }
        }
    }

    fn start(&mut self, job: usize, idle: Option<usize>) -> Result<()> {
        let line = serde_json::to_string(&self.jobs[job])? + "\n";
        let index = idle.unwrap_or(self.workers.len());
        if idle.is_none() {
            let Pool {
                program, arguments, ..
            } = self.pool;
            let worker = Worker::spawn(program, arguments, self.sender.clone())?;
            self.workers.push(worker);
        }
        let patience = self.jobs[job].timeout().saturating_add(SLACK);
        self.workers[index].give(job, &line, patience);
        Ok(())
    }

    fn receive(&mut self, WorkerLine { from, line }: WorkerLine) {
        let Some(index) = self.workers.iter().position(|worker| worker.id == from) else {
            return;
        };
        let Some(line) = line else {
            return self.bury(index);
        };
        let worker = &mut self.workers[index];
        match serde_json::from_slice(&line) {
            Ok(output) => {
                if let Some((job, took)) = worker.take_job() {
                    let result = Ok(output);
                    self.tell(PoolEvent::Finished { job, took, result });
                }
            }
            Err(error) => worker.kill(&format!("gave an answer that makes no sense: {error}")),
        }
    }

    fn tick(&mut self) {
        let is_urgent = self.stop_requests() > 1;
        for worker in &mut self.workers {
            if is_urgent {
                worker.kill("was killed, since the run was interrupted twice");
            }
            worker.check(TICK);
        }
        // A process that a dead worker had just forked may keep its pipe from closing.
        while let Some(index) = self.workers.iter().position(|worker| worker.was_killed()) {
            self.bury(index);
        }
        self.tell(PoolEvent::Tick);
    }

    /// Clears up after a worker that has left or died.
    fn bury(&mut self, index: usize) {
        let mut worker = self.workers.swap_remove(index);
        let ending = worker.reap();
        let Some((job, took)) = worker.take_job() else {
            return;
        };
        let living: Vec<_> = self.workers.iter().map(Worker::process_id).collect();
        self.orphans.end(&living, worker.scratch());
        drop(worker);
        let result = Err(Lost(format!("the process that ran the test {ending}")));
        self.tell(PoolEvent::Finished { job, took, result });
    }
}
