//! Shows a part of a message without the secrets that only the whole gives away.

use serde_json::Value;

use crate::domain::pattern::JsonPath;
use crate::domain::redaction::Redactor;

/// `part` is the text of what the message has at this path.
pub fn masked_part(redactor: &Redactor, message: &[u8], path: &JsonPath, part: String) -> String {
    let masked = redactor.mask(message);
    if *masked == *message {
        return part;
    }
    let at_path = |text: &[u8]| {
        let whole: Value = serde_json::from_slice(text).ok()?;
        path.value_in(&whole).cloned()
    };
    match at_path(&masked) {
        Some(value) if at_path(message).as_ref() == Some(&value) => part,
        Some(value) => value.to_string(),
        None => "a value that may be secret".into(),
    }
}
