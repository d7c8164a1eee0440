//! Private keys in the forms that openssl, ssh and gpg write.

use std::ops::Range;

use bstr::ByteSlice;

use super::values::span_of;

const LONGEST_ARMOURED: usize = 1 << 20;
const LONGEST_HEADER: usize = 50;
const FILE_STARTS: [&[u8]; 6] = [
    b"openssh-key-v1\0",
    b"(11:private-key",
    b"(21:protected-private-key",
    b"Key: (private-key",
    b"Key: (protected-private-key",
    b"\xfe\xed\xfe\xed",
];
/// The start of the identifiers of PKCS #5, by which a key is encrypted.
const PKCS5: &[u8] = b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x05";

/// A block in PEM's frame, given the place of its `BEGIN`.
pub fn armoured(text: &[u8], at: usize) -> Option<Range<usize>> {
    let start = text[..at].strip_suffix(b"-----")?.len();
    let rest = &text[at..text.len().min(at + LONGEST_ARMOURED)];
    let (label, rest) = rest.split_at(rest[..rest.len().min(LONGEST_HEADER)].find("-----")?);
    if !label.contains_str("PRIVATE KEY") && !label.contains_str("SECRET KEY") {
        return None;
    }
    let body = &rest["-----".len()..];
    let footer = &body[body.find("-----")?..];
    let label = footer.strip_prefix(b"-----END ")?;
    let end = label[..label.len().min(LONGEST_HEADER)].find("-----")? + "-----".len();
    Some(start..span_of(text, label).start + end)
}

/// What stands before and after the body of a block. Its line breaks may be escaped.
pub fn frame_of(block: &[u8]) -> Option<(&[u8], &[u8])> {
    let after_header = block
        .strip_prefix(b"-----BEGIN ")?
        .split_once_str("-----")?
        .1;
    let mut body = &after_header[..after_header.rfind("-----END ")?];
    let gaps: [&[u8]; 8] = [br"\\n", br"\\r", br"\n", br"\r", b"\n", b"\r", b" ", b"\t"];
    while let Some(rest) = gaps.iter().find_map(|gap| body.strip_prefix(*gap)) {
        body = rest;
    }
    while let Some(rest) = gaps.iter().find_map(|gap| body.strip_suffix(*gap)) {
        body = rest;
    }
    let body = span_of(block, body);
    Some((&block[..body.start], &block[body.end..]))
}

/// The numbers that `openssl pkey -text` prints after its heading, apart from the public ones.
pub fn printed_numbers(text: &[u8], heading: usize) -> Vec<Range<usize>> {
    let mut numbers: Vec<Range<usize>> = Vec::new();
    let (mut is_private, mut is_first_line) = (false, true);
    for line in text[heading..].lines().skip(1).map(<[u8]>::trim_ascii) {
        let is_byte = |pair: &[u8]| pair.len() <= 2 && pair.iter().all(u8::is_ascii_hexdigit);
        if line.is_empty() || line.contains_str("Private-Key") {
            break;
        } else if !line.split_str(":").all(is_byte) {
            is_private = !line.starts_with(b"pub") && !line.starts_with(b"modulus");
            is_first_line = true;
        } else if is_private {
            let span = span_of(text, line);
            match numbers.last_mut().filter(|_| !is_first_line) {
                Some(number) => number.end = span.end,
                None => numbers.push(span),
            }
            is_first_line = false;
        }
    }
    numbers
}

/// Whether a whole file is a key, or a store of keys.
pub fn is_key_file(content: &[u8]) -> bool {
    let head = &content[..content.len().min(LONGEST_HEADER)];
    let is_secret_packet = matches!(
        head,
        [0x94 | 0xc5, _, 4..=6, ..] | [0x95, _, _, 4..=6, ..] | [0xc5, 0xc0..=0xdf, _, 4..=6, ..]
    );
    let has_own_start = FILE_STARTS.iter().any(|start| head.starts_with(start));
    let is_agents_file = head.starts_with(b"Created: ") && head.contains_str("\nKey: (");
    is_secret_packet || has_own_start || is_agents_file || is_der_key(content)
}

/// The inside of the sequence that DER begins with, as far as it is there.
pub fn der_sequence(content: &[u8]) -> Option<&[u8]> {
    match content {
        [0x30, ..=0x7f, inside @ ..]
        | [0x30, 0x81, _, inside @ ..]
        | [0x30, 0x82, _, _, inside @ ..] => Some(inside),
        _ => None,
    }
}

/// PKCS #1, #8 and #12 and SEC 1 all begin with a version.
fn is_der_key(content: &[u8]) -> bool {
    der_sequence(content).is_some_and(|inside| {
        matches!(inside, [2, 1, 0 | 1 | 3, 2 | 4 | 0x30, ..])
            || der_sequence(inside).is_some_and(|algorithm| algorithm.starts_with(PKCS5))
    })
}
