//! A safe view of libyaml's event parser: the one under serde_yaml, and the ancestor of Go's.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::domain::scenario::Line;

pub enum Event {
    Scalar {
        text: Vec<u8>,
        plain: bool,
        properties: Properties,
    },
    Start {
        is_map: bool,
        properties: Properties,
    },
    End,
    Alias(String),
}

pub struct Properties {
    pub anchor: Option<String>,
    pub tag: Option<String>,
}

pub struct SyntaxError {
    pub line: Line,
    pub problem: String,
    /// What was being read, and where that began.
    pub context: Option<(String, Line)>,
}

pub struct Parser<'a> {
    /// Boxed, since it points into itself.
    raw: Box<MaybeUninit<unsafe_libyaml::yaml_parser_t>>,
    text: &'a str,
}

/// # Safety
/// `pointer` is null or a NUL-terminated string.
unsafe fn string(pointer: *const c_char) -> Option<String> {
    // SAFETY: as the caller promises.
    (!pointer.is_null()).then(|| {
        unsafe { CStr::from_ptr(pointer) }
            .to_string_lossy()
            .into_owned()
    })
}

fn line_of(mark: unsafe_libyaml::yaml_mark_t) -> Line {
    Line(mark.line as u32 + 1)
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut raw = Box::new_uninit();
        // SAFETY: initialising cannot fail short of an abort, and `text` outlives the parser.
        unsafe {
            let _ = unsafe_libyaml::yaml_parser_initialize(raw.as_mut_ptr());
            unsafe_libyaml::yaml_parser_set_encoding(
                raw.as_mut_ptr(),
                unsafe_libyaml::YAML_UTF8_ENCODING,
            );
            unsafe_libyaml::yaml_parser_set_input_string(
                raw.as_mut_ptr(),
                text.as_ptr(),
                text.len() as u64,
            );
        }
        Self { raw, text }
    }

    /// `None` at the end of the text. The bounds of documents are skipped.
    pub fn next(&mut self) -> Result<Option<(Line, Event)>, SyntaxError> {
        loop {
            let mut slot = MaybeUninit::<unsafe_libyaml::yaml_event_t>::uninit();
            // SAFETY: a successful parse fills the event, whose type says which member of its union is valid.
            // All is copied out before the event is deleted.
            unsafe {
                if unsafe_libyaml::yaml_parser_parse(self.raw.as_mut_ptr(), slot.as_mut_ptr()).fail
                {
                    return Err(self.error());
                }
                let raw = slot.assume_init_ref();
                let properties = |anchor: *mut u8, tag: *mut u8| Properties {
                    anchor: string(anchor.cast()),
                    tag: string(tag.cast()),
                };
                let (kind, line, data) = (raw.type_, line_of(raw.start_mark), &raw.data);
                let event = match kind {
                    unsafe_libyaml::YAML_SCALAR_EVENT => Some(Event::Scalar {
                        text: std::slice::from_raw_parts(
                            data.scalar.value,
                            data.scalar.length as usize,
                        )
                        .into(),
                        plain: data.scalar.style == unsafe_libyaml::YAML_PLAIN_SCALAR_STYLE,
                        properties: properties(data.scalar.anchor, data.scalar.tag),
                    }),
                    unsafe_libyaml::YAML_SEQUENCE_START_EVENT => Some(Event::Start {
                        is_map: false,
                        properties: properties(data.sequence_start.anchor, data.sequence_start.tag),
                    }),
                    unsafe_libyaml::YAML_MAPPING_START_EVENT => Some(Event::Start {
                        is_map: true,
                        properties: properties(data.mapping_start.anchor, data.mapping_start.tag),
                    }),
                    unsafe_libyaml::YAML_SEQUENCE_END_EVENT
                    | unsafe_libyaml::YAML_MAPPING_END_EVENT => Some(Event::End),
                    unsafe_libyaml::YAML_ALIAS_EVENT => {
                        string(data.alias.anchor.cast()).map(Event::Alias)
                    }
                    _ => None,
                };
                unsafe_libyaml::yaml_event_delete(slot.as_mut_ptr());
                if event.is_some()
                    || kind == unsafe_libyaml::YAML_STREAM_END_EVENT
                    || kind == unsafe_libyaml::YAML_NO_EVENT
                {
                    return Ok(event.map(|event| (line, event)));
                }
            }
        }
    }

    fn error(&self) -> SyntaxError {
        // SAFETY: the parser is initialised, and its messages are null or static strings.
        let (raw, problem, context) = unsafe {
            let raw = self.raw.assume_init_ref();
            (raw, string(raw.problem.cast()), string(raw.context.cast()))
        };
        // The reader runs ahead of the parser, and knows offsets but no lines.
        let line = match raw.error {
            unsafe_libyaml::YAML_READER_ERROR => Line(
                self.text
                    .bytes()
                    .take(raw.problem_offset as usize)
                    .filter(|&byte| byte == b'\n')
                    .count() as u32
                    + 1,
            ),
            _ => line_of(raw.problem_mark),
        };
        SyntaxError {
            line,
            problem: problem.unwrap_or_default(),
            context: context.map(|context| (context, line_of(raw.context_mark))),
        }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: the parser is initialised, and not used again.
        unsafe { unsafe_libyaml::yaml_parser_delete(self.raw.as_mut_ptr()) }
    }
}
