//! Archives and UTF-16 text, whose secrets show only once they are opened.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read};

use crate::domain::files::{Unpacker, is_archive, repacked, too_large};
use crate::domain::limits::INPUT_BYTES;

const DEEPEST: usize = 5;
/// This much of any content tells whether it is a container.
const HEAD_LENGTH: u64 = 512;
const FEWEST_UNITS: usize = 8;

/// Gives a new text, or `None` to keep it.
type Change<'a> = &'a mut dyn FnMut(&[u8]) -> Option<Vec<u8>>;

#[derive(Clone, Copy)]
enum ByteOrder {
    Little,
    Big,
}

/// Without a mark, only text that begins in ASCII is recognised.
fn utf16_order(content: &[u8]) -> Option<ByteOrder> {
    let (pairs, _) = content.as_chunks::<2>();
    let is_ascii = |unit: u16| matches!(unit, 0x09 | 0x0a | 0x0d | 0x20..0x7f);
    let begins_in_ascii = |read: fn([u8; 2]) -> u16| {
        let head = pairs.get(..FEWEST_UNITS);
        head.is_some_and(|head| head.iter().all(|pair| is_ascii(read(*pair))))
    };
    match pairs.first()? {
        [0xff, 0xfe] => Some(ByteOrder::Little),
        [0xfe, 0xff] => Some(ByteOrder::Big),
        _ if begins_in_ascii(u16::from_le_bytes) => Some(ByteOrder::Little),
        _ if begins_in_ascii(u16::from_be_bytes) => Some(ByteOrder::Big),
        _ => None,
    }
}

pub fn is_container(content: &[u8]) -> bool {
    is_archive(content) || utf16_order(content).is_some()
}

/// Gives all of a container, and only the start of any other content.
pub fn read_if_container(content: &mut impl Read) -> io::Result<(Vec<u8>, bool)> {
    let mut bytes = Vec::new();
    content.take(HEAD_LENGTH).read_to_end(&mut bytes)?;
    let is_container = is_container(&bytes);
    if is_container {
        content.take(INPUT_BYTES as u64).read_to_end(&mut bytes)?;
    }
    Ok((bytes, is_container))
}

pub fn each_text(container: &[u8], visit: &mut dyn FnMut(&[u8])) -> io::Result<()> {
    let mut keep = |text: &[u8]| {
        visit(text);
        None
    };
    rewritten(container, &mut keep).map(drop)
}

/// The container with changes to the texts in it, or `None` if there are none.
///
/// One that is over the limits gives an error of the kind `FileTooLarge`.
pub fn rewritten(container: &[u8], change: Change) -> io::Result<Option<Vec<u8>>> {
    if container.len() > INPUT_BYTES {
        return Err(too_large());
    }
    rewritten_at(0, container, &mut Unpacker::default(), change)
}

fn rewritten_at(
    depth: usize,
    content: &[u8],
    unpacker: &mut Unpacker,
    change: Change,
) -> io::Result<Option<Vec<u8>>> {
    if !is_archive(content) {
        return Ok(match utf16_order(content) {
            Some(order) => rewritten_utf16(content, order, change),
            None => change(content),
        });
    }
    if depth == DEEPEST {
        let reason = format!("it holds more than {DEEPEST} archives inside each other");
        return Err(io::Error::new(ErrorKind::FileTooLarge, reason));
    }
    let mut changed = BTreeMap::new();
    for member in unpacker.entries(content)? {
        let new = match rewritten_at(depth + 1, &member.content, unpacker, change) {
            Err(error) if error.kind() != ErrorKind::FileTooLarge => change(&member.content),
            result => result?,
        };
        changed.extend(new.map(|new| (member.position, new)));
    }
    if changed.is_empty() {
        return Ok(None);
    }
    repacked(content, &changed).map(Some)
}

fn rewritten_utf16(content: &[u8], order: ByteOrder, change: Change) -> Option<Vec<u8>> {
    let (pairs, odd_byte) = content.as_chunks::<2>();
    let units = Vec::from_iter(pairs.iter().map(|&pair| match order {
        ByteOrder::Little => u16::from_le_bytes(pair),
        ByteOrder::Big => u16::from_be_bytes(pair),
    }));
    let changed = change(String::from_utf16_lossy(&units).as_bytes())?;
    let mut encoded = Vec::new();
    for unit in String::from_utf8_lossy(&changed).encode_utf16() {
        encoded.extend(match order {
            ByteOrder::Little => unit.to_le_bytes(),
            ByteOrder::Big => unit.to_be_bytes(),
        });
    }
    encoded.extend(odd_byte);
    Some(encoded)
}
