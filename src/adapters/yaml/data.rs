//! Reads the YAML that a call is given, to compare it as data.

use serde_json::{Value, json};
use serde_yaml::Value as Yaml;

use crate::domain::pattern::YamlReader;

pub struct YamlData;

impl YamlReader for YamlData {
    fn documents(&self, text: &[u8]) -> Result<Vec<Value>, String> {
        read_documents(text).map_err(|error| format!("it is not YAML: {error}"))
    }
}

fn read_documents(text: &[u8]) -> Result<Vec<Value>, serde_yaml::Error> {
    let mut documents = Vec::new();
    for document in serde_yaml::Deserializer::from_slice(text) {
        let mut value = <Yaml as serde::Deserialize>::deserialize(document)?;
        value.apply_merge()?;
        if !value.is_null() {
            documents.push(as_json(value));
        }
    }
    Ok(documents)
}

fn as_json(value: Yaml) -> Value {
    match value {
        Yaml::Null => Value::Null,
        Yaml::Bool(flag) => flag.into(),
        Yaml::String(text) => text.into(),
        // JSON has no `.inf` or `.nan`, and a scenario reads them as text.
        Yaml::Number(number) if !number.is_finite() => number.to_string().into(),
        Yaml::Number(number) => json!(number),
        Yaml::Sequence(items) => items.into_iter().map(as_json).collect(),
        Yaml::Mapping(pairs) => pairs
            .into_iter()
            .map(|(key, value)| (key_text(key), as_json(value)))
            .collect(),
        // A tag changes what a value means, as `!Ref` does, so it takes part in the comparison.
        Yaml::Tagged(tagged) => json!({tagged.tag.to_string(): as_json(tagged.value)}),
    }
}

fn key_text(key: Yaml) -> String {
    match as_json(key) {
        Value::String(text) => text,
        other => other.to_string(),
    }
}
