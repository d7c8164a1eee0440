//! Where things stand in a scenario file, and what is wrong there.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A line of the scenario file. It is no part of what a scenario means, so all lines compare equal.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Line(pub u32);

impl PartialEq for Line {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Like [`Line`], no part of what a scenario means.
#[derive(Clone, Debug, Default)]
pub struct FieldLines(pub Vec<(&'static str, Line)>);

impl PartialEq for FieldLines {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Something wrong or doubtful in a scenario file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub line: u32,
    pub message: String,
}

#[derive(Debug, Default)]
pub struct Findings {
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl Findings {
    pub fn error(&mut self, line: Line, message: impl fmt::Display) {
        self.errors.push(Problem {
            line: line.0,
            message: format!("{message:#}"),
        });
    }

    pub fn warn(&mut self, line: Line, message: impl fmt::Display) {
        self.warnings.push(Problem {
            line: line.0,
            message: message.to_string(),
        });
    }

    /// Puts the findings in file order, each once.
    pub fn tidy(&mut self) {
        for problems in [&mut self.errors, &mut self.warnings] {
            problems.sort();
            problems.dedup();
        }
    }
}
