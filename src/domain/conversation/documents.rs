//! The order that a language server's documents impose on the messages about them.

use serde_json::Value;

use super::envelope::{method_of, param};

/// Whether `earlier` changes what the server knows of a document, and `later` may depend on that.
pub fn must_precede(earlier: &Value, later: &Value) -> bool {
    let is_request = |message: &Value| message.get("id").is_some();
    let is_about_document = |message: &Value| {
        let group = method_of(message).and_then(|method| method.split_once('/'));
        matches!(group, Some(("textDocument" | "notebookDocument", _)))
    };
    if is_request(earlier) || !is_about_document(earlier) {
        return false;
    }
    match (uri_of(earlier), uri_of(later)) {
        (Some(one), Some(other)) => one == other,
        _ => is_about_document(later) || (is_request(later) && method_of(later).is_some()),
    }
}

fn uri_of(message: &Value) -> Option<&Value> {
    param(message, &["textDocument", "uri"]).or(param(message, &["notebookDocument", "uri"]))
}
