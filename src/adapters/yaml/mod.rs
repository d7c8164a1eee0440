//! Scenario files. No other module knows YAML.

mod advice;
mod criteria;
mod data;
mod emit;
mod events;
mod fields;
mod load;
mod meta;
mod padding;
mod patch;
mod recorded;
mod response;
mod scalar;
mod scenario;
#[cfg(test)]
mod schema_test;
mod sniff;
mod test;
mod tree;

pub use emit::{emit, step_to_paste};
pub use load::{YamlFile, YamlFiles, YamlText, parse_scenario, read_bounded};
pub use patch::patch;
pub use sniff::{is_scenario_file, is_test_file};

pub const SCHEMA: &str = include_str!("../../../schema/scenario.schema.json");
pub use data::YamlData;
