//! Turns the content of a file, of stdin or of an archive's member into a check.

use bstr::ByteSlice;

use super::fixtures::{store_fixture, suits_inline_stdin};
use crate::domain::files::{is_archive, members_of};
use crate::domain::pattern::ESCAPED_BRACES;
use crate::domain::recording::observed::call::FixtureSink;
use crate::domain::recording::values::generalise::Generaliser;
use crate::domain::redaction::{Redactor, is_container};
use crate::domain::scenario::{Data, DataFormat, FileCheck, FileCriterion};
use crate::domain::system::AdapterError;
use crate::domain::text::digest_of;

/// Larger content is streamed, and so keeps its values exact.
pub const LARGEST_GENERALISED: usize = 2 << 20;
const MOST_MEMBERS: usize = 1000;
const MOST_NESTED_ARCHIVES: usize = 3;

/// The bytes of these hold times, or depend on the machine that made them.
const UNREPEATABLE_STARTS: [&[u8]; 11] = [
    b"BZh",
    b"\xfd7zXZ\0",
    b"\x28\xb5\x2f\xfd",
    b"\x04\x22\x4d\x18",
    b"7z\xbc\xaf",
    b"!<arch>\n",
    b"\xed\xab\xee\xdb",
    b"%PDF-",
    b"\x7fELF",
    b"\xcf\xfa\xed\xfe",
    b"MZ\x90\0",
];

/// Where the content is from.
#[derive(Clone, Copy, PartialEq)]
pub enum ContentSource {
    Stdin,
    /// An argument names its file.
    Named,
    /// It lies in a named folder.
    Entry,
    /// A recorded tool wrote it, and it lies in a named folder or is left behind.
    EntryFromTool,
    /// The script leaves it behind.
    Left,
    /// It lies in this many archives.
    Member(usize),
}

pub struct ContentChecks<'a, 'g> {
    pub sink: &'a mut dyn FixtureSink,
    pub redactor: &'a Redactor,
    pub generaliser: &'a mut Generaliser<'g>,
    /// An omitted answer may be in any content, and no replay has shown where.
    pub is_unknown: bool,
}

impl ContentChecks<'_, '_> {
    pub fn check(
        &mut self,
        content: &[u8],
        role: ContentSource,
    ) -> Result<FileCheck, AdapterError> {
        let evidence = self.generaliser.evidence;
        let content = evidence.as_replayed(content);
        let is_kept = matches!(role, ContentSource::Left | ContentSource::Member(_));
        let presence = if content.is_empty() {
            FileCheck::Exists
        } else {
            FileCheck::Nonempty
        };
        if is_kept && evidence.is_copy(content) {
            return Ok(FileCheck::Exists);
        }
        if self.is_unknown || evidence.is_unsteady(content) {
            return Ok(presence);
        }
        if is_archive(content) && role != ContentSource::EntryFromTool {
            return Ok(self
                .members(content, role)?
                .map_or(presence, FileCheck::Members));
        }
        let is_text = !content.contains(&0) && content.is_utf8();
        let is_unrepeatable = UNREPEATABLE_STARTS.iter().any(|it| content.starts_with(it));
        // A binary file that no argument singles out is most often the product of a build.
        let is_singled_out = matches!(role, ContentSource::Stdin | ContentSource::Named);
        if (is_unrepeatable && role != ContentSource::Stdin) || (!is_singled_out && !is_text) {
            return Ok(presence);
        }
        if is_container(content) && self.redactor.holds_secret(content) {
            return Ok(presence);
        }
        let secrets = self.redactor.find_in_stream(content)?;
        let is_small = content.len() <= LARGEST_GENERALISED;
        if role == ContentSource::Stdin && !is_small && secrets.is_empty() {
            return Ok(FileCheck::From(store_fixture(self.sink, "stdin", content)?));
        }
        if role != ContentSource::Stdin && !(is_text && is_small) {
            // A digest would let a secret be guessed, and would fit no other run's values.
            if !secrets.is_empty() || self.generaliser.has_values(content) {
                return Ok(presence);
            }
            return Ok(FileCheck::Sha256(digest_of(content)));
        }
        let (pattern, data) = self.generaliser.pattern_or_data(content, &secrets);
        let is_literal = pattern.replace(ESCAPED_BRACES, "{{") == content;
        // A digest keeps the scenario from repeating a folder that it has as a fixture.
        let is_repeated = role == ContentSource::EntryFromTool && is_literal && secrets.is_empty();
        Ok(match data {
            _ if is_repeated => FileCheck::Sha256(digest_of(content)),
            Some(value) => FileCheck::Data(Data {
                format: DataFormat::Json,
                value,
            }),
            // Content that needs a pattern is always inline, since a fixture is compared as it is.
            None if !is_literal || suits_inline_stdin(content) => FileCheck::Content(pattern),
            None if is_kept => FileCheck::Sha256(digest_of(content)),
            None if role == ContentSource::Stdin => {
                FileCheck::From(store_fixture(self.sink, "stdin", content)?)
            }
            None => FileCheck::From(store_fixture(self.sink, "input", content)?),
        })
    }

    fn members(
        &mut self,
        archive: &[u8],
        role: ContentSource,
    ) -> Result<Option<Vec<FileCriterion>>, AdapterError> {
        let depth = match role {
            ContentSource::Member(depth) => depth + 1,
            _ => 1,
        };
        let members = members_of(archive)
            .ok()
            .filter(|all| all.len() <= MOST_MEMBERS);
        let Some(members) = members.filter(|_| depth <= MOST_NESTED_ARCHIVES) else {
            return Ok(None);
        };
        let mut criteria = Vec::new();
        for member in members {
            let path = self.generaliser.evidence.as_replayed(&member.path);
            criteria.push(FileCriterion::new(
                self.generaliser.pattern(path, &self.redactor.find(path)),
                self.check(&member.content, ContentSource::Member(depth))?,
            ));
        }
        Ok(Some(criteria))
    }
}
