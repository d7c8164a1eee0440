//! Decides whether content goes into the scenario file or into a fixture.

use bstr::ByteSlice;

use super::call::FixtureSink;
use super::output::Output;
use crate::domain::scenario::{Content, FileSource};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

const LARGEST_INLINE: usize = 4 << 10;
const LARGEST_INLINE_FILE: usize = 512;

/// Output or a file, before it is known whether its response is a template.
pub enum Prepared {
    Small(Output),
    /// It is in this fixture already, and has not been escaped for any template language.
    Large(Bytes),
}

impl Prepared {
    pub fn has_values(&self) -> bool {
        matches!(self, Self::Small(output) if output.has_values)
    }

    pub fn is_large(&self) -> bool {
        matches!(self, Self::Large(_))
    }

    pub fn into_stream(
        self,
        is_template: bool,
        extension: &str,
        sink: &mut dyn FixtureSink,
    ) -> Result<Option<Content>, AdapterError> {
        let text = match self {
            Self::Large(path) => return Ok(Some(Content::File(path))),
            Self::Small(output) => output.into_text(is_template),
        };
        if text.is_empty() {
            Ok(None)
        } else if is_readable(&text, LARGEST_INLINE) {
            Ok(Some(Content::Inline(text)))
        } else {
            Ok(Some(Content::File(store_fixture(sink, extension, &text)?)))
        }
    }

    pub fn into_file(
        self,
        is_template: bool,
        sink: &mut dyn FixtureSink,
    ) -> Result<FileSource, AdapterError> {
        let output = match self {
            Self::Large(path) => return Ok(FileSource::From(path)),
            Self::Small(output) => output,
        };
        // A file's fixture is copied as it is, so only inline content can have its values filled
        // in.
        let needs_filling = is_template && output.has_values;
        if needs_filling || is_readable(&output.plain, LARGEST_INLINE_FILE) {
            Ok(FileSource::Content(output.into_text(is_template)))
        } else {
            Ok(FileSource::From(store_fixture(
                sink,
                "file",
                &output.plain,
            )?))
        }
    }
}

/// Inline stdin forgives line ends, so input whose line ends are unusual is better kept in a file.
pub fn suits_inline_stdin(input: &[u8]) -> bool {
    is_readable(input, LARGEST_INLINE) && !input.contains(&b'\r') && !input.ends_with(b"\n\n")
}

pub fn store_fixture(
    sink: &mut dyn FixtureSink,
    extension: &str,
    content: &[u8],
) -> Result<Bytes, AdapterError> {
    sink.store(extension, &mut |file| Ok(file.write_all(content)?))
}

fn is_readable(content: &[u8], most: usize) -> bool {
    let is_printable = |letter: char| !letter.is_control() || "\n\r\t\x1b".contains(letter);
    content.len() <= most
        && content
            .to_str()
            .is_ok_and(|text| text.chars().all(is_printable))
}

/// Such content is masked in place, which keeps the offsets of an archive valid. A list of names
/// ended by NULs is mere text.
pub fn is_binary(content: &[u8]) -> bool {
    content.contains(&0) && (content.contains_str("\0\0") || !content.is_utf8())
}
