//! What `validate` found in its files.

use anyhow::Result;
use serde::Serialize;

use super::palette::Palette;
use crate::domain::scenario::{Problem, Problems};
use crate::domain::text::Bytes;

pub struct CheckedFile {
    pub name: String,
    pub problems: Problems,
}

impl CheckedFile {
    pub fn is_valid(&self) -> bool {
        self.problems.errors.is_empty()
    }
}

pub fn validation_text(files: &[CheckedFile], palette: Palette) -> String {
    let mut text = String::new();
    for file in files {
        let name = Bytes::from(file.name.as_str());
        if file.is_valid() {
            text += &format!("{} {name}: valid\n", palette.good("✓"));
        } else {
            text += &format!("{} {name}: invalid\n", palette.bad("✗"));
        }
        for error in &file.problems.errors {
            text += &format!("  {}\n", error.with_source("  "));
        }
        for warning in &file.problems.warnings {
            text += &format!("  warning: {warning}\n");
        }
    }
    text
}

#[derive(Serialize)]
struct JsonFile<'a> {
    file: &'a str,
    valid: bool,
    errors: Vec<String>,
    warnings: Vec<String>,
}

pub fn validation_json(files: &[CheckedFile]) -> Result<String> {
    let lines = |problems: &[Problem]| problems.iter().map(Problem::to_string).collect();
    let mut report = Vec::new();
    for file in files {
        report.push(JsonFile {
            file: &file.name,
            valid: file.is_valid(),
            errors: lines(&file.problems.errors),
            warnings: lines(&file.problems.warnings),
        });
    }
    Ok(serde_json::to_string_pretty(&report)? + "\n")
}
