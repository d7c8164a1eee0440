//! Decides whether content goes into the scenario or into a fixture, and warns if it could not be
//! searched for secrets. A fixture is named after its step and role, so that its name outlasts a
//! change of content.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;

use bstr::ByteSlice;

use crate::domain::files::is_archive;
use crate::domain::recording::error::ComposeError;
use crate::domain::recording::observed::call::{
    Channel, FixtureSink, RecordedCall, RecordingStore,
};
use crate::domain::recording::values::output::Output;
use crate::domain::redaction::{Redactor, unsearchable_kind, up_to_repository};
use crate::domain::scenario::{Content, FileCheck, FileSource, Scenario, Step};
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

const LONGEST_CALL: usize = 48;
const LONGEST_FILE: usize = 32;
/// A longer word with a digit in it is most often an id, which the next recording will not have.
const LONGEST_NUMBERED_WORD: usize = 4;

/// Gives each fixture its lasting name, and returns those names with the ones that they replace.
///
/// The names so far must be equal for equal content, and end in the fixture's role.
pub fn name_fixtures(scenario: &mut Scenario) -> BTreeMap<String, String> {
    let mut contents_by_name = HashMap::<String, HashMap<String, usize>>::new();
    let mut renamed = BTreeMap::new();
    for step in scenario.steps.iter_mut().chain(&mut scenario.stubs) {
        let call = label(
            step.expectation.argv.iter().map(|word| &**word),
            LONGEST_CALL,
        );
        let files = file_labels(step);
        for path in step.fixture_paths() {
            let staged = path.to_string();
            let role = staged.rsplit('.').next().unwrap_or_default();
            let stem = match files.get(path) {
                Some(file) => format!("{call}.{file}"),
                None => call.clone(),
            };
            // Only namesakes are numbered, so one more call does not rename the others.
            let contents = contents_by_name
                .entry(format!("{stem}.{role}"))
                .or_default();
            let next = contents.len() + 1;
            let name = match *contents.entry(staged.clone()).or_insert(next) {
                1 => format!("{stem}.{role}"),
                number => format!("{stem}_{number}.{role}"),
            };
            *path = name.clone().into();
            renamed.insert(name, staged);
        }
    }
    renamed
}

/// For each fixture that stands for a file, the words of that file's own name.
fn file_labels(step: &Step) -> HashMap<Bytes, String> {
    let mut labels = HashMap::new();
    let mut note = |fixture: &Bytes, path: &Bytes| {
        let name = path.rsplit_str("/").take(1);
        labels.insert(fixture.clone(), label(name, LONGEST_FILE));
    };
    for file in &step.expectation.files {
        if let FileCheck::From(fixture) = &file.check {
            note(fixture, &file.path);
        }
    }
    for file in &step.response.files {
        if let Some(fixture) = file.source.fixture() {
            note(fixture, &file.path);
        }
    }
    labels
}

/// The texts are patterns, so they hold no secret. Lower case suits every file system.
fn label<'a>(texts: impl Iterator<Item = &'a [u8]>, longest: usize) -> String {
    let words = texts
        .filter(|text| !text.contains_str("{{"))
        .flat_map(|text| text.split(|byte| !byte.is_ascii_alphanumeric()))
        .filter(|word| is_steady(word));
    let mut label = String::new();
    for word in words {
        if label.len() + word.len() >= longest {
            break;
        }
        if !label.is_empty() {
            label.push('-');
        }
        label += &word.to_str_lossy().to_lowercase();
    }
    if label.is_empty() {
        return "unnamed".into();
    }
    label
}

fn is_steady(word: &[u8]) -> bool {
    let is_id = word.len() > LONGEST_NUMBERED_WORD && word.iter().any(u8::is_ascii_digit);
    !word.is_empty() && !is_id
}

const ARCHIVE_HEAD: u64 = 512;
const STREAMS: [(Channel, &str); 3] = [
    (Channel::Stdin, "stdin"),
    (Channel::Stdout, "stdout"),
    (Channel::Stderr, "stderr"),
];

pub fn unsearched_warnings(
    calls: &[RecordedCall],
    store: &dyn RecordingStore,
    redactor: &Redactor,
) -> Result<Vec<String>, ComposeError> {
    let mut warnings = Vec::new();
    if redactor.looks_for_nothing() {
        return Ok(warnings);
    }
    let mut check = |name: &str, content: Box<dyn Read>| -> Result<(), ComposeError> {
        if let Some(kind) = unsearchable_kind(content)? {
            let name = redactor.mask_text(name);
            let warning = format!("{name} was not searched for secrets: it holds {kind}");
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        Ok(())
    };
    for (number, RecordedCall { start, end }) in (1..).zip(calls) {
        for (channel, stream) in STREAMS {
            let mut head = Vec::new();
            store
                .stream(&start.id, channel)?
                .take(ARCHIVE_HEAD)
                .read_to_end(&mut head)?;
            // Of such an input only the members are stored, and those are searched.
            if channel == Channel::Stdin && is_archive(&head) {
                continue;
            }
            let name = format!("the {stream} of call {number} ({})", start.argv[0]);
            check(&name, store.stream(&start.id, channel)?)?;
        }
        for file in end.iter().flat_map(|end| &end.files) {
            if let FileSource::From(blob) = &file.source {
                check(up_to_repository(&file.path.to_string()), store.blob(blob)?)?;
            }
        }
    }
    Ok(warnings)
}
