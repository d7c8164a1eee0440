//! Opens any scenario or workflow by its path.

use std::path::Path;

use super::load::YamlFile;
use super::workflow::read_workflow;
use crate::adapters::files::fixtures::FixtureFolder;
use crate::domain::scenario::Fixtures;
use crate::domain::system::AdapterError;
use crate::domain::workflow::Workflow;
use crate::ports::{ScenarioFiles, ScenarioSource};

pub struct YamlFiles;

impl ScenarioFiles for YamlFiles {
    fn source(&self, file: &Path) -> Box<dyn ScenarioSource> {
        Box::new(YamlFile(file.into()))
    }

    fn fixtures(&self, file: &Path) -> Box<dyn Fixtures> {
        Box::new(FixtureFolder::beside(file))
    }

    fn workflow(&self, file: &Path) -> Result<Workflow, AdapterError> {
        Ok(read_workflow(file)?)
    }
}
