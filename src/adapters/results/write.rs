//! Stores what one command does. Each method is one transaction.

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rusqlite::{Transaction, params};

use super::database;
use super::scenario_use::use_of;
use crate::adapters::os;
use crate::domain::report::{TestName, TestRecord};
use crate::domain::results::ScenarioUse;

const NOW: &str = "strftime('%Y-%m-%dT%H:%M:%fZ')";
const GONE: &str = "the start of this run is no longer in it, so it was emptied or replaced";

/// One run of a command. Its tests are known by their place in the plan.
pub struct StoredRun {
    database: PathBuf,
    id: String,
    command: String,
}

/// A verdict as rows, made beforehand so that other writers do not wait for that.
struct Judged<'a> {
    record: &'a TestRecord,
    report: String,
    used: Option<ScenarioUse>,
}

impl<'a> Judged<'a> {
    /// `file` is read again, since the test may have recorded it.
    fn of(file: Option<&Path>, record: &'a TestRecord) -> Result<Self> {
        Ok(Self {
            record,
            report: serde_json::to_string(&record.report)?,
            used: file.map(use_of),
        })
    }
}

impl StoredRun {
    /// Begins a run whose tests are not known yet. `shard` is a number and a count.
    pub fn begin(database: &Path, command: &str, shard: Option<(u32, u32)>) -> Result<Self> {
        let run = Self::new(database, command)?;
        run.write(|rows| run.insert_run(rows, shard))?;
        Ok(run)
    }

    /// Begins a run whose only test is one scenario, which may have no file.
    pub fn begin_single(
        database: &Path,
        command: &str,
        name: &str,
        file: Option<&Path>,
    ) -> Result<Self> {
        let run = Self::new(database, command)?;
        let name = TestName::of_file(name.into());
        let tests = [(&name, file.map(use_of))];
        run.write(|rows| {
            run.insert_run(rows, None)?;
            run.insert_tests(rows, &tests)
        })?;
        Ok(run)
    }

    /// Stores a run that has nothing but an error. Its command is failing anyway, with an error of
    /// its own to tell, so it does not matter whether this works.
    pub fn store_error(database: &Path, command: &str, error: &str) {
        let Ok(run) = Self::new(database, command) else {
            return;
        };
        let _ = run.write(|rows| {
            run.insert_run(rows, None)?;
            run.update_run(rows, Some(error), &[])
        });
    }

    /// Notes each test, with its scenario file, as unfinished.
    pub fn plan(&self, tests: &[(TestName, PathBuf)]) -> Result<()> {
        let tests = Vec::from_iter(tests.iter().map(|(name, file)| (name, Some(use_of(file)))));
        self.write(|rows| self.insert_tests(rows, &tests))
    }

    /// Stores the verdict on a test, in place of any that it has.
    pub fn judge(&self, test: usize, file: &Path, record: &TestRecord) -> Result<()> {
        let judged = Judged::of(Some(file), record)?;
        self.write(|rows| self.update_verdict(rows, test, &judged))
    }

    /// `skipped` are the tests that were never started, and `error` is why the run as a whole failed.
    pub fn end(&self, skipped: &[usize], error: Option<&str>, warnings: &[String]) -> Result<()> {
        self.write_end(|rows| {
            for test in skipped {
                self.update_status(rows, *test, "skipped")?;
            }
            self.update_run(rows, error, warnings)
        })
    }

    /// Ends a run of one test with its verdict.
    pub fn end_single(&self, file: Option<&Path>, record: &TestRecord) -> Result<()> {
        let judged = Judged::of(file, record)?;
        self.write_end(|rows| {
            self.update_verdict(rows, 0, &judged)?;
            self.update_run(rows, None, &[])
        })
    }

    /// Ends a run of one test that is not to be judged.
    pub fn withdraw_single(&self) -> Result<()> {
        self.write_end(|rows| {
            self.update_status(rows, 0, "withdrawn")?;
            self.update_run(rows, None, &[])
        })
    }

    fn new(database: &Path, command: &str) -> Result<Self> {
        let run = Self {
            database: path::absolute(database)?,
            id: uuid::Uuid::new_v4().to_string(),
            command: command.into(),
        };
        database::create(&run.database).with_context(|| run.unusable())?;
        Ok(run)
    }

    fn insert_run(&self, rows: &Transaction, shard: Option<(u32, u32)>) -> Result<()> {
        let host = os::host_name().map(|name| name.to_string_lossy().into_owned());
        let (shard, shards) = shard.unzip();
        let query = format!(
            "INSERT INTO runs (id, command, host, shard, shards, started)
             VALUES (?1, ?2, ?3, ?4, ?5, {NOW})"
        );
        rows.execute(&query, params![self.id, self.command, host, shard, shards])?;
        Ok(())
    }

    fn insert_tests(
        &self,
        rows: &Transaction,
        tests: &[(&TestName, Option<ScenarioUse>)],
    ) -> Result<()> {
        let query = "UPDATE runs SET tests = ?2 WHERE id = ?1";
        let changed = rows.execute(query, params![self.id, tests.len() as i64])?;
        ensure!(changed == 1, GONE);
        let mut insert = rows.prepare(
            "INSERT INTO verdicts (id, run, file, branch, repeat) VALUES (?1, ?2, ?3, ?4, ?5)",
        )?;
        for (test, (name, used)) in tests.iter().enumerate() {
            insert.execute(params![
                self.id_of(test),
                self.id,
                name.file,
                name.branch,
                name.repeat
            ])?;
            self.update_use(rows, test, used.as_ref())?;
        }
        Ok(())
    }

    fn update_use(
        &self,
        rows: &Transaction,
        test: usize,
        used: Option<&ScenarioUse>,
    ) -> Result<()> {
        let Some(used) = used else { return Ok(()) };
        let query =
            "UPDATE verdicts SET path = ?2, repository_path = ?3, digest = ?4 WHERE id = ?1";
        let values = params![
            self.id_of(test),
            used.path,
            used.repository_path,
            used.digest
        ];
        rows.prepare_cached(query)?.execute(values)?;
        Ok(())
    }

    fn update_status(&self, rows: &Transaction, test: usize, status: &str) -> Result<()> {
        let query = "UPDATE verdicts SET status = ?2 WHERE id = ?1";
        let changed = rows.execute(query, params![self.id_of(test), status])?;
        ensure!(changed == 1, GONE);
        Ok(())
    }

    fn update_verdict(&self, rows: &Transaction, test: usize, judged: &Judged) -> Result<()> {
        let Judged {
            record,
            report,
            used,
        } = judged;
        let status = if record.passed() { "passed" } else { "failed" };
        self.update_status(rows, test, status)?;
        self.update_use(rows, test, used.as_ref())?;
        let (id, output) = (self.id_of(test), record.output());
        rows.execute(
            "UPDATE verdicts SET file = ?2, scenario = ?3, seconds = ?4, error = ?5 WHERE id = ?1",
            params![
                id,
                record.name.file,
                record.report.scenario,
                record.seconds,
                record.report.error
            ],
        )?;
        rows.execute(
            "REPLACE INTO details VALUES (?1, ?2, ?3, ?4, ?5)",
            params![id, report, output.stdout, output.stderr, record.diagnosis.0],
        )?;
        Ok(())
    }

    fn update_run(
        &self,
        rows: &Transaction,
        error: Option<&str>,
        warnings: &[String],
    ) -> Result<()> {
        let warnings = serde_json::to_string(warnings)?;
        let query =
            format!("UPDATE runs SET finished = {NOW}, error = ?2, warnings = ?3 WHERE id = ?1");
        let changed = rows.execute(&query, params![self.id, error, warnings])?;
        ensure!(changed == 1, GONE);
        Ok(())
    }

    fn id_of(&self, test: usize) -> String {
        format!("{}/{test}", self.id)
    }

    fn write(&self, work: impl FnOnce(&Transaction) -> Result<()>) -> Result<()> {
        database::write(&self.database, work).with_context(|| self.unusable())
    }

    /// If the file was removed meanwhile, failures may have gone with it, so the next must not pass.
    fn write_end(&self, work: impl FnOnce(&Transaction) -> Result<()>) -> Result<()> {
        self.write(work).inspect_err(|error| {
            Self::store_error(&self.database, &self.command, &format!("{error:#}"));
        })
    }

    fn unusable(&self) -> String {
        format!("cannot store results in {}", self.database.display())
    }
}
