//! Content in which a secret would not be found.

use std::io::{self, Read};

use bstr::ByteSlice;

/// Only this much of any content is looked at.
const HEAD_LENGTH: u64 = 64 << 10;
const TAR_MARK_AT: usize = 257;

const STARTS: [(&[u8], &str); 17] = [
    (b"\x1f\x8b", "gzip data"),
    (b"PK\x03\x04", "a zip archive"),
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
    (b"\xff\xfe", "UTF-16 text"),
    (b"\xfe\xff", "UTF-16 text"),
    (b"\xfe\xed\xfe\xed", "a Java key store"),
];
/// These are the starts of gzip and zip in base64, and of the gzip in a Helm release's Secret.
const ENCODED_STARTS: [&str; 3] = ["H4sIA", "UEsDBBQ", "SDRzSUF"];

/// What the content is, in words such as "a zip archive", if it cannot be searched.
pub fn unsearchable_kind(content: impl Read) -> io::Result<Option<&'static str>> {
    let mut head = Vec::new();
    content.take(HEAD_LENGTH).read_to_end(&mut head)?;
    if let Some((_, kind)) = STARTS.iter().find(|(start, _)| head.starts_with(start)) {
        return Ok(Some(kind));
    }
    Ok(match head[..] {
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => Some("bzip2 data"),
        [0x30, 0x82, ..] => Some("DER data, such as a key store"),
        _ if head
            .get(TAR_MARK_AT..)
            .is_some_and(|rest| rest.starts_with(b"ustar")) =>
        {
            Some("a tar archive, whose members may be compressed")
        }
        _ if ENCODED_STARTS.iter().any(|start| head.contains_str(start)) => {
            Some("text with compressed data in base64")
        }
        _ => None,
    })
}

/// A repository has a compressed file for each object, and one warning does for all.
pub fn up_to_repository(path: &str) -> &str {
    match path.find(".git/") {
        Some(start) => &path[..start + ".git".len()],
        None => path,
    }
}
