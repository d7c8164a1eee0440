//! Scenario files. No other module knows YAML.

mod advice;
mod clock;
mod criteria;
mod data;
mod emit;
mod events;
mod fields;
mod files;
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
mod workflow;

pub use emit::{emit, step_to_paste};
pub use files::YamlFiles;
pub use load::{SCHEMA, YamlFile, YamlText, parse_scenario, read_bounded};
pub use patch::patch;
pub use sniff::{YamlKind, kind_of_file};

pub use data::YamlData;
