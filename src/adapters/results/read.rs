//! Reads the rows of a results database.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Row, Transaction};

use super::database;
use crate::adapters::reporters::set_output_aside;
use crate::domain::report::{KeptOutput, Painted, TestName, TestOutput, TestRecord};
use crate::domain::results::{Merged, RunDescription, ScenarioUse, StoredOutcome, StoredVerdict};

pub type Results = Merged<StoredTest>;

pub struct StoredTest {
    pub name: TestName,
    /// A scenario that was given inline has no file.
    pub used: Option<ScenarioUse>,
    /// Only a test that passed or failed has one.
    pub record: Option<TestRecord>,
}

pub fn read_results(file: &Path) -> Result<Results> {
    database::read(file, results_of)
        .with_context(|| format!("cannot read the results {}", file.display()))
}

fn results_of(transaction: &Transaction) -> Result<Results> {
    let verdicts = "SELECT * FROM verdicts LEFT JOIN details ON verdict = id";
    let results = Results {
        runs: rows_by_id(transaction, "SELECT * FROM runs", run_of)?,
        verdicts: rows_by_id(transaction, verdicts, verdict_of)?,
    };
    ensure!(!results.lacks_verdicts(), "it holds no verdict");
    Ok(results)
}

fn rows_by_id<T>(
    transaction: &Transaction,
    query: &str,
    value_of: fn(&Row) -> Result<T>,
) -> Result<BTreeMap<String, T>> {
    let mut statement = transaction.prepare(query)?;
    let rows = statement.query_and_then([], |row| Ok((row.get("id")?, value_of(row)?)))?;
    rows.collect()
}

fn run_of(row: &Row) -> Result<RunDescription> {
    Ok(RunDescription {
        command: row.get("command")?,
        host: row.get("host")?,
        shard: Option::zip(row.get("shard")?, row.get("shards")?),
        started: row.get("started")?,
        is_finished: row.get::<_, Option<String>>("finished")?.is_some(),
        tests: row.get("tests")?,
        error: row.get("error")?,
        warnings: serde_json::from_str(&row.get::<_, String>("warnings")?)?,
    })
}

fn verdict_of(row: &Row) -> Result<StoredVerdict<StoredTest>> {
    let name = TestName {
        file: row.get("file")?,
        branch: row.get("branch")?,
        repeat: row.get("repeat")?,
    };
    let damaged = || format!("the verdict on {name} is damaged");
    let outcome = outcome_of(&row.get::<_, String>("status")?).with_context(damaged)?;
    let mut record = None;
    if matches!(outcome, StoredOutcome::Passed | StoredOutcome::Failed) {
        let stored = record_of(name.clone(), row).with_context(damaged)?;
        ensure!(
            stored.passed() == (outcome == StoredOutcome::Passed),
            damaged()
        );
        record = Some(stored);
    }
    Ok(StoredVerdict {
        run: row.get("run")?,
        outcome,
        test: StoredTest {
            name,
            used: use_of(row)?,
            record,
        },
    })
}

fn outcome_of(status: &str) -> Result<StoredOutcome> {
    Ok(match status {
        "unfinished" => StoredOutcome::Unfinished,
        "skipped" => StoredOutcome::Skipped,
        "withdrawn" => StoredOutcome::Withdrawn,
        "passed" => StoredOutcome::Passed,
        "failed" => StoredOutcome::Failed,
        _ => bail!("{status:?} is no status"),
    })
}

fn use_of(row: &Row) -> Result<Option<ScenarioUse>> {
    let Some(path) = row.get("path")? else {
        return Ok(None);
    };
    Ok(Some(ScenarioUse {
        path,
        repository_path: row.get("repository_path")?,
        digest: row.get("digest")?,
    }))
}

fn record_of(name: TestName, row: &Row) -> Result<TestRecord> {
    let mut record = TestRecord {
        name,
        report: serde_json::from_str(&row.get::<_, String>("report")?)?,
        fault: None,
        coverage: Default::default(),
        seconds: row.get("seconds")?,
        output: KeptOutput::InMemory(TestOutput {
            stdout: row.get("stdout")?,
            stderr: row.get("stderr")?,
        }),
        diagnosis: Painted(row.get("diagnosis")?),
    };
    set_output_aside(&mut record);
    Ok(record)
}
