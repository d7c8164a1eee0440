//! JSON-RPC ids and tokens: output gets those that the caller used, and no other byte changes.

use std::collections::{HashMap, HashSet, VecDeque};

use bstr::ByteSlice;
use serde_json::Value;
use serde_json::value::RawValue;

use super::envelope::{
    Envelope, MCP_CANCELLED, MCP_PROGRESS, Name, SUBSCRIPTION, TOKEN_PLACES, cancellation,
    envelopes, key_of, messages, messages_mut, method_of, param, param_mut, raw_at, reference,
};

/// The requests that the caller has made.
#[derive(Default)]
pub struct Ids {
    /// From an id or a token in the script to the caller's.
    callers: HashMap<(Name, String), String>,
    /// The caller's ids of requests that the script gave no id or a pattern, oldest first.
    unnamed: VecDeque<String>,
    /// The script's ids of subscriptions, the only requests of the caller that a tool may cancel.
    subscriptions: HashSet<String>,
    /// Progress has been sent since the last reply.
    has_fresh_progress: bool,
}

#[derive(Default, PartialEq)]
pub struct Addressed {
    pub text: Vec<u8>,
    /// At these offsets a reply begins that must not be read together with the progress before it.
    pub breaks: Vec<usize>,
}

impl Addressed {
    pub fn whole(text: Vec<u8>) -> Self {
        let breaks = Vec::new();
        Self { text, breaks }
    }
}

fn is_token(value: &Value) -> bool {
    value.is_number() || value.is_string()
}

fn is_pattern(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains("{{"))
}

impl Ids {
    /// Puts the caller's ids and tokens in place of the script's, so that they compare equal.
    pub fn align(&self, expected: &mut Value, received: &Value) {
        for (wanted, got) in messages_mut(expected).iter_mut().zip(messages(received)) {
            if got.get("method").is_some()
                && let Some(callers) = got.get("id")
            {
                if let Some(id) = wanted.get_mut("id") {
                    *id = callers.clone();
                }
                align_tokens(wanted, got);
            }
            if let Some((name, place)) = method_of(wanted).and_then(cancellation)
                && let Some(id) = param_mut(wanted, place)
                && let Some(raw) = self.callers.get(&(name, id.to_string()))
                && let Ok(callers) = raw.parse()
            {
                *id = callers;
            }
        }
    }

    /// Notes the requests in a message that the script accepted.
    pub fn received(&mut self, expected: &Value, text: &[u8]) {
        for (index, message) in envelopes(text).into_iter().enumerate() {
            let (Some(callers), Some(method)) = (message.id, message.method()) else {
                continue;
            };
            let callers = callers.get().to_owned();
            let wanted = expected.get(index).unwrap_or(expected);
            match wanted.get("id") {
                Some(id) if !is_pattern(id) => {
                    if method == "subscriptions/listen" {
                        self.subscriptions.insert(id.to_string());
                    }
                    self.callers.insert((Name::Id, id.to_string()), callers);
                }
                _ => self.unnamed.push_back(callers),
            }
            for place in TOKEN_PLACES {
                if let Some(token) = param(wanted, place)
                    && let Some(callers) = message.param(place)
                {
                    let key = (Name::Token, token.to_string());
                    self.callers.insert(key, callers.get().into());
                }
            }
        }
    }

    /// The output has one message on each line.
    pub fn with_callers_ids(&mut self, output: &[u8]) -> Addressed {
        let mut addressed = Addressed::default();
        for line in output.lines_with_terminator() {
            self.append(line, &mut addressed);
        }
        addressed
    }

    /// Adds one message, or one batch.
    pub fn append(&mut self, text: &[u8], addressed: &mut Addressed) {
        let mut changes = Vec::new();
        for message in envelopes(text) {
            match message.method() {
                Some(method) => {
                    self.has_fresh_progress |= method == MCP_PROGRESS;
                    changes.extend(self.change_in_params(&method, &message));
                }
                None => {
                    if self.has_fresh_progress {
                        self.has_fresh_progress = false;
                        addressed.breaks.push(addressed.text.len());
                    }
                    changes.extend(message.id.and_then(|id| self.change_of_reply_id(id)));
                }
            }
            if !self.subscriptions.is_empty()
                && let Some(body) = message.params.or(message.result)
            {
                changes.extend(raw_at(body, SUBSCRIPTION).and_then(|id| self.change(Name::Id, id)));
            }
        }
        changes.sort_by_key(|(old, _)| old.as_ptr());
        changes.dedup_by_key(|(old, _)| old.as_ptr());
        let mut copied = 0;
        for (old, new) in changes {
            let start = old.as_ptr().addr() - text.as_ptr().addr();
            addressed.text.extend(&text[copied..start]);
            addressed.text.extend(new.as_bytes());
            copied = start + old.len();
        }
        addressed.text.extend(&text[copied..]);
    }

    fn change<'a>(&self, name: Name, raw: &'a RawValue) -> Option<(&'a str, String)> {
        let callers = self.callers.get(&(name, key_of(raw)))?;
        Some((raw.get(), callers.clone()))
    }

    fn change_of_reply_id<'a>(&mut self, id: &'a RawValue) -> Option<(&'a str, String)> {
        if id.get() == "null" {
            return None;
        }
        self.change(Name::Id, id)
            .or_else(|| Some((id.get(), self.unnamed.pop_front()?)))
    }

    fn change_in_params<'a>(
        &mut self,
        method: &str,
        message: &Envelope<'a>,
    ) -> Option<(&'a str, String)> {
        match method {
            // From now on the token is the tool's own.
            "window/workDoneProgress/create" => {
                let token = key_of(message.param(&["token"])?);
                self.callers.remove(&(Name::Token, token));
                None
            }
            MCP_CANCELLED => {
                let id = message.param(&["requestId"])?;
                self.change(Name::Id, id)
                    .filter(|_| self.subscriptions.contains(&key_of(id)))
            }
            _ => {
                let (name, place) = reference(method)?;
                self.change(name, message.param(place)?)
            }
        }
    }
}

/// A token that is a pattern stays, since it may bind a capture.
fn align_tokens(wanted: &mut Value, got: &Value) {
    for place in TOKEN_PLACES {
        if let Some(token) = param_mut(wanted, place)
            && let Some(callers) = param(got, place)
            && is_token(token)
            && is_token(callers)
            && !is_pattern(token)
        {
            *token = callers.clone();
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_ids_of_replies_change() {
        let mut ids = Ids::default();
        ids.received(&json!({"id": 1}), br#"{"id":"a\u0062","method":"m"}"#);
        ids.received(&json!([{"id": 2}]), br#"[{"id":1,"method":"m"}]"#);
        let output = "{\"result\": {\"id\": 2}, \"id\" : 2}\n{\"id\":1,\"method\":\"ask\"}\nlog\n[{\"id\":1}]\n";
        let wanted = "{\"result\": {\"id\": 2}, \"id\" : 1}\n{\"id\":1,\"method\":\"ask\"}\nlog\n[{\"id\":\"a\\u0062\"}]\n";
        assert_eq!(
            ids.with_callers_ids(output.as_bytes()).text.as_bstr(),
            wanted
        );
    }

    fn sent(ids: &mut Ids, output: &str) -> String {
        String::from_utf8(ids.with_callers_ids(output.as_bytes()).text).unwrap()
    }

    #[test]
    fn a_reply_gets_the_id_of_its_request_and_keeps_its_other_bytes() {
        let mut ids = Ids::default();
        let request = json!({"id": 1, "method": "list"});
        ids.received(&request, br#"{"id": "a", "method": "list"}"#);
        assert_eq!(
            sent(&mut ids, "{\"result\": {\"id\": 1.0},  \"id\":1}\n"),
            "{\"result\": {\"id\": 1.0},  \"id\":\"a\"}\n"
        );
    }

    #[test]
    fn a_request_of_the_tool_keeps_its_id() {
        let mut ids = Ids::default();
        let request = json!({"id": 1, "method": "list"});
        ids.received(&request, br#"{"id": 7, "method": "list"}"#);
        let question = "{\"id\":1,\"method\":\"roots\"}\n";
        assert_eq!(sent(&mut ids, question), question);
    }

    #[test]
    fn the_id_of_a_request_is_not_compared_and_that_of_an_answer_is() {
        let aligned = |mut expected: Value, received: Value| {
            Ids::default().align(&mut expected, &received);
            expected == received
        };
        assert!(aligned(
            json!({"id": 1, "method": "list"}),
            json!({"id": 9, "method": "list"})
        ));
        assert!(!aligned(
            json!({"id": 1, "result": 0}),
            json!({"id": 9, "result": 0})
        ));
    }
}
