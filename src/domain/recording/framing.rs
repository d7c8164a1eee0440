//! How the input of a call divides into messages.

use bstr::ByteSlice;

use crate::domain::conversation::is_rpc_message;

#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    JsonRpc,
    Lines,
    Bytes,
}

impl Framing {
    pub fn of(input: &[u8]) -> Self {
        let first_line = input.lines().find(|line| !line.is_empty());
        if first_line.is_some_and(is_rpc_message) {
            Self::JsonRpc
        } else if input.is_utf8() && input.find_byteset("\r\0").is_none() {
            Self::Lines
        } else {
            Self::Bytes
        }
    }
}
