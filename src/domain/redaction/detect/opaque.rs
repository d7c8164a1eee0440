//! Content in which a secret would not be found.

use std::io::{self, Read};

use super::containers::{each_text, read_if_container};
use super::private_keys::{der_sequence, is_key_file};
use crate::domain::files::is_archive;

const STARTS: [(&[u8], &str); 12] = [
    (b"\xfd7zXZ\0", "xz data"),
    (b"\x28\xb5\x2f\xfd", "zstd data"),
    (b"\x04\x22\x4d\x18", "lz4 data"),
    (b"7z\xbc\xaf", "a 7z archive"),
    (b"Rar!\x1a", "a RAR archive"),
    (b"!<arch>\n", "an ar archive"),
    (b"\xed\xab\xee\xdb", "an RPM package"),
    (b"%PDF-", "a PDF file"),
    (b"PACK\0", "a git pack"),
    (b"\x78\x01", "zlib data"),
    (b"\x78\x9c", "zlib data"),
    (b"\x78\xda", "zlib data"),
];
const DEFLATE: u8 = 8;
const PICTURE_STARTS: [&[u8]; 4] = [b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF"];
const PROGRAM_STARTS: [&[u8]; 2] = [b"\x7fELF", b"\0asm"];

/// Whether this begins a file that is searched, or one that is no secret as a whole.
pub fn is_known_file(head: &[u8]) -> bool {
    let is_certificate = der_sequence(head).and_then(der_sequence).is_some() && !is_key_file(head);
    let mut starts = PICTURE_STARTS.iter().chain(&PROGRAM_STARTS);
    let is_archive =
        is_archive(head) && !matches!(head, [0x1f, 0x8b, method, ..] if *method != DEFLATE);
    is_certificate
        || is_archive
        || head.starts_with(b"%PDF-")
        || starts.any(|it| head.starts_with(it))
}

/// What the content holds, in words such as "xz data", if it cannot be searched.
pub fn unsearchable_kind(mut content: impl Read) -> io::Result<Option<&'static str>> {
    let (bytes, is_container) = read_if_container(&mut content)?;
    if !is_container {
        return Ok(kind_of(&bytes));
    }
    let mut kind = None;
    let opened = each_text(&bytes, &mut |text| kind = kind.or(kind_of(text)));
    Ok(opened.map_or(Some(UNOPENED), |()| kind))
}

const UNOPENED: &str = "an archive that cannot be opened";

fn kind_of(head: &[u8]) -> Option<&'static str> {
    if let Some((_, kind)) = STARTS.iter().find(|(start, _)| head.starts_with(start)) {
        return Some(kind);
    }
    match head {
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => Some("bzip2 data"),
        _ => is_archive(head).then_some(UNOPENED),
    }
}

/// A repository has a compressed file for each object, and one warning does for all.
pub fn up_to_repository(path: &str) -> &str {
    match path.find(".git/") {
        Some(start) => &path[..start + ".git".len()],
        None => path,
    }
}
