//! Which part of the name of a temporary file was made up, and would differ in another run.

use bstr::ByteSlice;

use super::call::RunFacts;
use super::default_names::default_name;
use super::script_text::has_word;
use super::timestamps;

/// `mkdtemp` makes up no fewer characters than this.
pub const SHORTEST_GENERATED: usize = 6;

/// What is known of an entry besides its name.
#[derive(Clone, Copy)]
pub struct Circumstances {
    /// It was seen to be made during the run.
    pub is_new: bool,
    /// It lies directly in a temporary folder.
    pub is_at_top: bool,
    /// It lies in a folder of this run, where a name need not be made up to be unique.
    pub is_sheltered: bool,
}

/// The length of the name up to the end of its last made-up word.
pub fn generated_length(name: &[u8], entry: Circumstances, run: &RunFacts) -> Option<usize> {
    let extension_start = name
        .rfind_byte(b'.')
        .filter(|&dot| dot > 0 && name.len() - dot <= SHORTEST_GENERATED);
    let mut length = None;
    let mut offset = 0;
    for word in name.split(|byte| b".-".contains(byte)) {
        let before = &name[..offset];
        let has_the_looks = looks_generated(word)
            || is_from_mktemp(before, word, &run.sources)
            || is_from_python(before, word, &run.sources);
        let may_be_random = if entry.is_sheltered {
            extension_start.is_none() && word.len() >= SHORTEST_GENERATED
        } else {
            !word.is_empty() && extension_start.is_none_or(|dot| offset < dot)
        };
        let is_suspect = has_the_looks || (entry.is_new && may_be_random);
        let is_certain = has_the_looks && entry.is_at_top;
        if is_certain || (is_suspect && !has_other_source(word, name, entry, run)) {
            length = Some(offset + word.len());
        }
        offset += word.len() + 1;
    }
    length
}

/// The length of the made-up part of a name that a library gave, if it was told no prefix.
pub fn default_name_length(name: &[u8], run: &RunFacts) -> Option<usize> {
    let made_up = default_name(name)?;
    let is_spelled_out = run.sources.contains_str(made_up)
        || made_up
            .rsplit_str(".")
            .next()
            .is_some_and(|word| run.project.mentions(word));
    (!is_spelled_out).then_some(made_up.len())
}

/// Whether the word is spelled out, counts the files of a series, or tells the time.
fn has_other_source(word: &[u8], name: &[u8], entry: Circumstances, run: &RunFacts) -> bool {
    let is_number = word.iter().all(u8::is_ascii_digit);
    let is_counter = is_number && entry.is_sheltered && word.starts_with(b"0");
    let tells_time = is_number && !timestamps::find(name, run).is_empty();
    // A short number is in any script by chance.
    let text = if is_number { name } else { word };
    is_counter
        || tells_time
        || has_word(&run.sources, text)
        || has_word(&run.command_line, text)
        || (!is_number && run.project.mentions(word))
}

fn looks_generated(word: &[u8]) -> bool {
    let digits = word.iter().filter(|byte| byte.is_ascii_digit()).count();
    let has_inner_capital = word.iter().skip(1).any(u8::is_ascii_uppercase);
    let has_inner_digit = word
        .windows(2)
        .any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic());
    digits >= 3
        || (word.len() >= 6 && (has_inner_capital || has_inner_digit))
        || (word.len() >= 11 && word.starts_with(b"tmp"))
}

/// Whether the word fills `mktemp`'s default template, or one that the script spells out.
fn is_from_mktemp(before: &[u8], word: &[u8], sources: &[u8]) -> bool {
    if before.ends_with(b"tmp.") && word.len() >= 6 {
        return true;
    }
    !before.is_empty() && word.len() >= 3 && sources.contains_str([before, b"XXX"].concat())
}

/// Python adds eight characters to a prefix, which the script has in quotes.
fn is_from_python(before: &[u8], word: &[u8], sources: &[u8]) -> bool {
    let Some(kept) = word.len().checked_sub(8) else {
        return false;
    };
    let prefix = [before, &word[..kept]].concat();
    let is_quoted_by = |quote: &[u8]| sources.contains_str([quote, &prefix, quote].concat());
    !prefix.is_empty() && (is_quoted_by(b"'") || is_quoted_by(b"\""))
}
