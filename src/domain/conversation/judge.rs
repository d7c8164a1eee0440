//! Compares a message from the caller with those that a script awaits.

use bstr::ByteSlice;
use serde_json::Value;

use super::ignored::remove_ignored;
use super::rpc::Ids;
use super::uris::Uris;
use crate::domain::pattern::{JsonDifference, MatchError, Scope, compare};
use crate::domain::validation::ValidScript;

pub struct Judge<'a> {
    script: &'a ValidScript,
    ids: &'a Ids,
    message: Value,
    /// The message with the folders of its URIs decoded, if that changes it.
    decoded: Option<Value>,
}

impl<'a> Judge<'a> {
    pub fn new(script: &'a ValidScript, ids: &'a Ids, mut message: Value) -> Self {
        for path in &script.ignore_json {
            remove_ignored(&mut message, path);
        }
        Self {
            script,
            ids,
            message,
            decoded: None,
        }
    }

    /// `text` is that of the message, which is quicker to search.
    pub fn decode_uris(&mut self, text: &[u8], uris: &mut Uris, scope: &Scope) {
        if text.contains_str("file:") {
            let mut decoded = self.message.clone();
            uris.decode(&mut decoded, &scope.variables.folders());
            self.decoded = (decoded != self.message).then_some(decoded);
        }
    }

    pub fn difference(
        &self,
        scope: &mut Scope,
        expected: &Value,
    ) -> Result<Option<JsonDifference>, MatchError> {
        let mut expected = expected.clone();
        for path in &self.script.ignore_json {
            remove_ignored(&mut expected, path);
        }
        if self.script.protocol.is_some() {
            self.ids.align(&mut expected, &self.message);
        }
        let mut compare_with = |message| {
            scope.bound.clear();
            compare(scope, &expected, message, self.script.strict_json)
        };
        let Some(decoded) = &self.decoded else {
            return compare_with(&self.message);
        };
        // A script may also spell a URI out as the caller does.
        match compare_with(decoded)? {
            Some(difference) => Ok(compare_with(&self.message)?.map(|_| difference)),
            None => Ok(None),
        }
    }
}
