//! Scenario files. No other module knows YAML.

mod emit;
mod events;
mod fields;
mod response;
mod scalar;
mod scenario;
#[cfg(test)]
mod schema_test;
mod tree;

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

pub use emit::{emit, step_to_paste};

use crate::domain::limits;
use crate::domain::scenario::{Findings, Line, Scenario};
use crate::ports::ScenarioSource;

pub const SCHEMA: &str = include_str!("../../../schema/scenario.schema.json");

pub struct YamlFile(pub PathBuf);

impl ScenarioSource for YamlFile {
    fn read(&self) -> (Scenario, Findings) {
        let mut bytes = Vec::new();
        match File::open(&self.0).and_then(|file| {
            file.take(limits::SCENARIO_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
        }) {
            Ok(_) => parse(&bytes),
            Err(error) => refusal(Line(0), format!("cannot read the scenario: {error}")),
        }
    }
}

fn refusal(line: Line, message: String) -> (Scenario, Findings) {
    let mut findings = Findings::default();
    findings.error(line, message);
    (Scenario::default(), findings)
}

pub fn parse(bytes: &[u8]) -> (Scenario, Findings) {
    if bytes.len() > limits::SCENARIO_BYTES {
        return refusal(
            Line(0),
            "the scenario is larger than the limit of 64 MiB".into(),
        );
    }
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    // The parser would take a NUL for the end of the file.
    if let Some(at) =
        text.find(|letter| letter == '\0' || (malformed && letter == char::REPLACEMENT_CHARACTER))
    {
        let line = Line(text[..at].matches('\n').count() as u32 + 1);
        return refusal(
            line,
            format!(
                "this is not valid {} text; save the file as UTF-8",
                encoding.name()
            ),
        );
    }
    match tree::parse(&text) {
        Ok(root) => scenario::read(&root),
        Err((line, message)) => refusal(line, message),
    }
}
