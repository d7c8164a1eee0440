//! The report of `faults` as JSON. Field names are public: they may be added to, but never changed.

use serde::Serialize;

use crate::domain::faults::{FaultKind, FaultOutcome};
use crate::domain::report::{RefusalReport, SiteReport, TestRecord};
use crate::domain::system::AdapterError;

#[derive(Serialize)]
struct JsonReport<'a> {
    passed: bool,
    faults: Vec<JsonFault<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<JsonError<'a>>,
}

#[derive(Serialize)]
struct JsonFault<'a> {
    file: &'a str,
    step: usize,
    argv: &'a [String],
    kind: FaultKind,
    outcome: FaultOutcome,
    #[serde(flatten)]
    site: SiteReport,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    refusals: Vec<RefusalReport>,
    then: &'a [Vec<String>],
    passed: bool,
}

#[derive(Serialize)]
struct JsonError<'a> {
    file: &'a str,
    error: &'a str,
}

pub fn faults_json(records: &[TestRecord]) -> Result<String, AdapterError> {
    let mut report = JsonReport {
        passed: true,
        faults: Vec::new(),
        errors: Vec::new(),
    };
    for test in records {
        let file = &test.name.file;
        report.passed &= test.passed();
        match &test.fault {
            Some(fault) => report.faults.push(JsonFault {
                file,
                step: fault.target.spot.step,
                argv: &fault.target.argv,
                kind: fault.target.kind,
                outcome: fault.outcome,
                site: SiteReport::of(fault.target.site.as_ref()),
                refusals: fault.refusals.iter().map(RefusalReport::of).collect(),
                then: &fault.then,
                passed: fault.is_acceptable(),
            }),
            None => report.errors.push(JsonError {
                file,
                error: test.report.error.as_deref().unwrap_or_default(),
            }),
        }
    }
    Ok(serde_json::to_string_pretty(&report).map_err(AdapterError::new)? + "\n")
}
