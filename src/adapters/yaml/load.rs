//! Reads a scenario from a file or from bytes.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::scenario;
use super::tree::{self, Node, Refusal};
use crate::domain::limits;
use crate::domain::scenario::{Findings, ParsedScenario, Scenario, Span};
use crate::ports::ScenarioSource;

pub struct YamlFile(pub PathBuf);

impl ScenarioSource for YamlFile {
    fn read(&self) -> ParsedScenario {
        let name = self.0.display().to_string();
        match read_bounded(&self.0) {
            Ok(bytes) => parse_scenario(&name, &bytes),
            Err(error) => unreadable(&name, format!("cannot read the scenario: {error}")),
        }
    }

    fn is_blank(&self) -> bool {
        // The file is not read if it is large, or a pipe that can be read only once.
        match fs::metadata(&self.0) {
            Ok(file) if file.is_file() && file.len() < 4096 => {
                fs::read(&self.0).is_ok_and(|text| text.trim_ascii().is_empty())
            }
            Ok(_) => false,
            Err(error) => error.kind() == ErrorKind::NotFound,
        }
    }
}

fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(limits::SCENARIO_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn unreadable(name: &str, message: String) -> ParsedScenario {
    let mut findings = Findings::default();
    findings.sources.add(name, "".into());
    findings.error(None, message);
    ParsedScenario {
        scenario: Scenario::default(),
        findings,
    }
}

/// `name` is what messages call the file.
pub fn parse_scenario(name: &str, bytes: &[u8]) -> ParsedScenario {
    if bytes.len() > limits::SCENARIO_BYTES {
        return unreadable(
            name,
            "the scenario is larger than the limit of 64 MiB".into(),
        );
    }
    let findings = RefCell::new(Findings::default());
    let scenario = match document(name, bytes, &findings) {
        Ok(root) => scenario::read(&root, &findings),
        Err(Refusal { span, message }) => {
            findings.borrow_mut().error(span, message);
            Scenario::default()
        }
    };
    ParsedScenario {
        scenario,
        findings: findings.into_inner(),
    }
}

fn document(name: &str, bytes: &[u8], findings: &RefCell<Findings>) -> Result<Node, Refusal> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let file = findings
        .borrow_mut()
        .sources
        .add(name, text.as_ref().into());
    // A NUL is the sign of UTF-16 that was saved without a byte order mark.
    let is_wrong =
        |letter| letter == '\0' || (is_malformed && letter == char::REPLACEMENT_CHARACTER);
    if let Some(offset) = text.find(is_wrong) {
        return Err(Refusal {
            span: Some(Span::at(file, &text, offset)),
            message: format!(
                "this is not valid {} text; save the file as UTF-8",
                encoding.name()
            ),
        });
    }
    tree::parse(&text, file)
}
