//! Compares JSON and YAML by what they hold.

use serde_json::Value;

use super::error::MatchError;
use super::json::{JsonDifference, compare};
use super::scope::Scope;
use crate::domain::scenario::{Data, DataFormat};

pub trait YamlReader {
    /// The documents of a text, without the empty ones. The error says why it is no YAML.
    fn documents(&self, text: &[u8]) -> Result<Vec<Value>, String>;
}

pub enum DataDifference {
    /// The text says why the input is not of the format.
    Unreadable(String),
    Value(JsonDifference),
}

pub fn data_difference(
    scope: &mut Scope,
    yaml: &dyn YamlReader,
    expected: &Data,
    text: &[u8],
) -> Result<Option<DataDifference>, MatchError> {
    match read_data(expected.format, yaml, text) {
        Ok(received) => {
            Ok(compare(scope, &expected.value, &received, true)?.map(DataDifference::Value))
        }
        Err(reason) => Ok(Some(DataDifference::Unreadable(reason))),
    }
}

/// The error says why the text is not of the format.
pub fn read_data(format: DataFormat, yaml: &dyn YamlReader, text: &[u8]) -> Result<Value, String> {
    let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text);
    match format {
        DataFormat::Json => {
            serde_json::from_slice(text).map_err(|error| format!("it is not JSON: {error}"))
        }
        DataFormat::Yaml => yaml.documents(text).and_then(as_one_value),
    }
}

fn as_one_value(mut documents: Vec<Value>) -> Result<Value, String> {
    match documents.len() {
        0 => Err("it is empty".into()),
        1 => Ok(documents.remove(0)),
        _ => Ok(Value::Array(documents)),
    }
}
