//! A text without its colour codes or escapes, which remembers where its bytes came from.

use bstr::ByteSlice;

use super::secret::Secret;

#[derive(Default)]
pub struct Simplified {
    pub text: Vec<u8>,
    /// From each first offset on, `text` follows the original from the second.
    shifts: Vec<(usize, usize)>,
    /// An escape belongs to the character that it stands for, and a colour code to none.
    has_escapes: bool,
}

impl Secret {
    /// What the secret's span of a text holds, without colour codes.
    pub fn text_in(&self, text: &[u8]) -> Vec<u8> {
        let found = &text[self.span.clone()];
        Simplified::without_colours(found).map_or_else(|| found.into(), |plain| plain.text)
    }
}

impl Simplified {
    /// Gives `None` if the text has no colour codes.
    pub fn without_colours(original: &[u8]) -> Option<Self> {
        let mut plain = Self::default();
        let mut copied = 0;
        for start in original.find_iter("\x1b[") {
            let parameters = &original[start + 2..];
            let count = parameters
                .iter()
                .take_while(|byte| byte.is_ascii_digit() || **byte == b';')
                .count();
            if matches!(parameters.get(count), Some(b'm' | b'K')) {
                plain.text.extend(&original[copied..start]);
                copied = start + 2 + count + 1;
                plain.shifts.push((plain.text.len(), copied));
            }
        }
        if copied == 0 {
            return None;
        }
        plain.text.extend(&original[copied..]);
        Some(plain)
    }

    /// The inside of a JSON string, with its escapes of one letter undone.
    pub fn unescaped(original: &[u8]) -> Self {
        let mut plain = Self {
            has_escapes: true,
            ..Self::default()
        };
        let mut at = 0;
        while at < original.len() {
            let (byte, length) = match original[at..] {
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b'r', ..] => (b'\r', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', byte @ (b'"' | b'\\' | b'/'), ..] => (byte, 2),
                _ => (original[at], 1),
            };
            plain.text.push(byte);
            at += length;
            if length > 1 {
                plain.shifts.push((plain.text.len(), at));
            }
        }
        plain
    }

    /// Moves secrets that were found in the simplified text to their places in the original.
    pub fn restored(&self, mut secrets: Vec<Secret>) -> Vec<Secret> {
        for Secret { span, .. } in &mut secrets {
            let end = if self.has_escapes {
                self.original_offset(span.end)
            } else {
                self.original_offset(span.end - 1) + 1
            };
            *span = self.original_offset(span.start)..end;
        }
        secrets
    }

    fn original_offset(&self, at: usize) -> usize {
        let passed = self.shifts.partition_point(|&(from, _)| from <= at);
        let (from, to) = self.shifts[..passed].last().copied().unwrap_or_default();
        to + at - from
    }
}
