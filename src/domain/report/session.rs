//! The outcome of one session. Its field names are public: they may be added to, but never changed.

use serde::{Deserialize, Serialize};

use crate::domain::text::is_default;

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub scenario: String,
    pub session: String,
    pub passed: bool,
    pub total_steps: usize,
    pub consumed_steps: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub child_exit: Option<i32>,
    pub sealed: bool,
    #[serde(default)]
    pub confined: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mistakes: Vec<MistakeReport>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wrong_results: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<RefusalReport>,
    /// `update` would make the scenario fit what the script now does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub out_of_date: bool,
    pub steps: Vec<StepReport>,
    pub calls: Vec<CallReport>,
}

#[derive(Serialize, Deserialize)]
pub struct MistakeReport {
    pub kind: String,
    pub call: usize,
    pub steps: Vec<usize>,
    pub message: String,
    #[serde(flatten)]
    pub site: SiteReport,
}

#[derive(Serialize, Deserialize)]
pub struct RefusalReport {
    pub message: String,
    #[serde(flatten)]
    pub site: SiteReport,
}

/// The line of a script, as in `deploy.sh:42`, and the lines that led there.
#[derive(Default, Serialize, Deserialize)]
pub struct SiteReport {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub called_from: Vec<String>,
    /// The numbers and texts of the lines around it. Only a call that went wrong has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub source: Vec<(usize, String)>,
}

#[derive(Serialize, Deserialize)]
pub struct StepReport {
    pub index: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    pub call_count: u64,
    pub min: u64,
    pub max: Option<u64>,
    pub passed: bool,
}

#[derive(Serialize, Deserialize)]
pub struct CallReport {
    pub argv: Vec<String>,
    pub cwd: String,
    pub outcome: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stub: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdin: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// How long after the start of its test the call came. Only the record of a test has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    #[serde(flatten)]
    pub site: SiteReport,
}
