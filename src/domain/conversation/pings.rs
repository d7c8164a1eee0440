//! The pings of MCP. A client sends them on a timer, so each is answered at once, and none is required.

use bstr::ByteSlice;
use serde_json::Value;

use super::envelope::{envelopes, key_of};
use crate::domain::scenario::{Event, NumberedEvent};
use crate::domain::validation::EventStream;

/// The line that answers this one, if it is a ping.
pub fn pong(line: &[u8]) -> Option<String> {
    if !line.contains_str("ping") || !line.trim_ascii_start().starts_with(b"{") {
        return None;
    }
    let request = envelopes(line).pop()?;
    let id = request
        .id
        .filter(|_| request.method().is_some_and(|it| it == "ping"))?;
    Some(format!(
        "{{\"jsonrpc\":\"2.0\",\"id\":{id},\"result\":{{}}}}\n"
    ))
}

/// The events without the pings that they await, and without the replies to those.
pub fn without_pings(events: EventStream) -> EventStream {
    let mut open = OpenPings::default();
    Box::new(events.filter_map(move |next| next.map(|it| open.pass(it)).transpose()))
}

/// The id of each ping that has had no reply. One that has no literal id takes the next reply.
#[derive(Default)]
struct OpenPings(Vec<Option<String>>);

impl OpenPings {
    fn pass(&mut self, mut numbered: NumberedEvent) -> Option<NumberedEvent> {
        let is_ping = numbered.event.awaits_ping();
        match &mut numbered.event {
            Event::ExpectJson(message) if is_ping => {
                let id = message.get("id").map(Value::to_string);
                self.0.push(id.filter(|id| !id.contains("{{")));
                return None;
            }
            _ if self.0.is_empty() => {}
            Event::SendJson(message) if self.takes(message.as_str().as_bytes()) => return None,
            Event::Stdout(text) => {
                let others = text
                    .lines_with_terminator()
                    .filter(|line| !self.takes(line));
                text.0 = bstr::concat(others);
            }
            _ => {}
        }
        Some(numbered)
    }

    fn takes(&mut self, line: &[u8]) -> bool {
        let reply = envelopes(line).pop().filter(|it| it.method().is_none());
        let Some(id) = reply.and_then(|it| it.id).map(key_of) else {
            return false;
        };
        let is_its_ping = |ping: &Option<String>| ping.as_ref().is_none_or(|own| *own == id);
        let position = self.0.iter().position(is_its_ping);
        position.map(|position| self.0.remove(position)).is_some()
    }
}
