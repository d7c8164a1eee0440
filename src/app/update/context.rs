//! What the parts of an update share.

use super::options::UpdateOptions;
use crate::app::record_options::RecordOptions;
use crate::app::services::Services;
use crate::domain::scenario::ParsedScenario;
use crate::domain::validation::ValidScenario;
use crate::ports::ScenarioEditor;

pub struct Update<'a> {
    pub services: &'a Services<'a>,
    pub editor: &'a dyn ScenarioEditor,
    pub options: &'a UpdateOptions,
    pub parsed: &'a ParsedScenario,
    pub valid: ValidScenario,
    pub settings: RecordOptions,
}
