//! Byte strings. Arguments, input and output are not always UTF-8, and JSON holds only text.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt;
use std::ops::{Deref, Range};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::{ByteSlice, ByteVec};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// In JSON this is a string, or `{"base64": "…"}` when it is not UTF-8.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes(pub Vec<u8>);

impl Bytes {
    pub fn from_os(text: impl AsRef<OsStr>) -> Self {
        Self(Vec::from_os_str_lossy(text.as_ref()).into_owned())
    }

    pub fn path(&self) -> Cow<'_, Path> {
        self.0.to_path_lossy()
    }

    pub fn text(&self) -> Option<&str> {
        str::from_utf8(&self.0).ok()
    }

    /// The start of the bytes, with a mark where the rest was cut.
    pub fn shortened(bytes: &[u8], most: usize) -> Self {
        if bytes.len() <= most {
            return bytes.into();
        }
        let starts_character = |&at: &usize| bytes[at] & 0xC0 != 0x80;
        let cut = (most.saturating_sub(3)..=most)
            .rfind(starts_character)
            .unwrap_or(most);
        Self([&bytes[..cut], "…".as_bytes()].concat())
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl From<&[u8]> for Bytes {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.to_vec())
    }
}

impl From<&str> for Bytes {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<String> for Bytes {
    fn from(text: String) -> Self {
        Self(text.into_bytes())
    }
}

/// One line that is safe on a terminal: control characters and stray bytes are escaped.
impl fmt::Display for Bytes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            for letter in chunk.valid().chars() {
                match letter {
                    '\n' | '\r' | '\t' => write!(out, "{}", letter.escape_default())?,
                    '\u{FFFE}' | '\u{FFFF}' => write!(out, "{}", letter.escape_unicode())?,
                    _ if letter.is_control() => write!(out, "\\x{:02x}", letter as u32)?,
                    _ => write!(out, "{letter}")?,
                }
            }
            for byte in chunk.invalid() {
                write!(out, "\\x{byte:02x}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.as_bstr().fmt(out)
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(text) = self.text() {
            return serializer.serialize_str(text);
        }
        let mut map = serializer.serialize_map(Some(1))?;
        map.serialize_entry("base64", &BASE64_STANDARD.encode(&self.0))?;
        map.end()
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Bytes;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str(r#"a string or {"base64": "…"}"#)
            }

            fn visit_str<E>(self, text: &str) -> Result<Bytes, E> {
                Ok(text.into())
            }

            fn visit_map<M: de::MapAccess<'de>>(self, mut map: M) -> Result<Bytes, M::Error> {
                match map.next_entry::<String, String>()? {
                    Some((key, text)) if key == "base64" => BASE64_STANDARD
                        .decode(text)
                        .map(Bytes)
                        .map_err(de::Error::custom),
                    _ => Err(de::Error::invalid_type(de::Unexpected::Map, &self)),
                }
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

/// Whether neither of the bytes next to a span would continue it.
pub fn stands_apart(text: &[u8], span: &Range<usize>, continues: fn(&u8) -> bool) -> bool {
    let before = text[..span.start].last();
    let after = text.get(span.end);
    !before.is_some_and(continues) && !after.is_some_and(continues)
}

/// The name of the command in an `argv`.
pub fn command_of(argv: &[Bytes]) -> &[u8] {
    argv.first().map_or(&[], |name| name)
}

/// Arguments joined by spaces, for people.
pub fn command_line(argv: &[Bytes]) -> String {
    argv.iter()
        .map(Bytes::to_string)
        .collect::<Vec<_>>()
        .join(" ")
}

/// FNV-1a. Other processes and builds must get the same values, which the standard hasher does not
/// promise.
pub fn stable_hash<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    for part in parts {
        // A NUL ends each part, so that moving a byte to the next part changes the hash.
        for &byte in part.iter().chain(&[0]) {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }
    hash
}

/// A list of names ended by NULs is mere text.
pub fn is_binary(content: &[u8]) -> bool {
    content.contains(&0) && (content.contains_str("\0\0") || !content.is_utf8())
}
