//! The JSON-RPC error that answers a request which fits nothing.

use serde_json::json;

use super::envelope::envelopes;
use super::frames::{framed, whole_body};
use crate::domain::scenario::Protocol;
use crate::domain::text::Bytes;

/// JSON-RPC's "Invalid Request". The codes for servers' own errors have other meanings in MCP.
const INVALID_REQUEST: i32 = -32600;

/// The first message of some input, if it is whole.
pub fn first_message(protocol: Protocol, input: &[u8]) -> Option<&[u8]> {
    let input = input.trim_ascii_start();
    match protocol {
        Protocol::Lsp => Some(&input[whole_body(input)?]),
        Protocol::Jsonrpc => Some(&input[..input.iter().position(|&byte| byte == b'\n')?]),
    }
}

/// Gives `None` for a message that is no request, since nothing may answer that.
pub fn refusal(protocol: Protocol, message: &[u8], reason: &str) -> Option<Bytes> {
    let error = json!({"code": INVALID_REQUEST, "message": format!("cli-replay: {reason}")});
    let mut replies = Vec::new();
    for request in envelopes(message) {
        if let (Some(id), Some(_)) = (request.id, request.method()) {
            replies.push(format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#));
        }
    }
    if replies.is_empty() {
        return None;
    }
    let mut body = replies.join(",");
    if message.trim_ascii_start().starts_with(b"[") {
        body = format!("[{body}]");
    }
    Some(match protocol {
        Protocol::Lsp => Bytes(framed(body.as_bytes())),
        Protocol::Jsonrpc => (body + "\n").into(),
    })
}
