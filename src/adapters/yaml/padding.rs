//! Pads a YAML text in the two places where libyaml-safer would otherwise panic on valid input:
//! after a block of text that ends the file without a line break, and between a tag and a comma.

use std::io::BufReader;
use std::sync::LazyLock;

use libyaml_safer::{Encoding, Mark, Scanner, TokenData};
use regex::Regex;

/// The parser keeps this line break as it is in a scalar, so it can be told from the file's own.
const LAST_BREAK: char = '\u{2028}';

static TAG_AND_COMMA: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"!(?:<[!-;=?-~]*>|[-0-9A-Za-z_;/?:@&=+$.%!~*'()]*),").expect("the regex is valid")
});

pub struct Padded<'a> {
    original: &'a str,
    padded: String,
    /// The offsets in `padded` of what was added, in order.
    added: Vec<usize>,
}

impl<'a> Padded<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut commas = Vec::new();
        if text.contains('!') {
            commas.extend(TAG_AND_COMMA.find_iter(text).map(|found| found.end() - 1));
        }
        if commas.is_empty() {
            return Self::with_spaces_before(text, &[]);
        }
        // Most of these commas lie inside ordinary text, which only the scanner can tell. In that
        // trial, an added space must not make a key of the text before a colon.
        let without_colons = text.replace(":,", "_,");
        let trial = Padded::with_spaces_before(&without_colons, &commas);
        Self::with_spaces_before(text, &trial.spaces_after_tags())
    }

    fn with_spaces_before(original: &'a str, offsets: &[usize]) -> Self {
        let mut padded =
            String::with_capacity(original.len() + offsets.len() + LAST_BREAK.len_utf8());
        let mut added = Vec::new();
        let mut copied = 0;
        for &offset in offsets {
            padded.push_str(&original[copied..offset]);
            added.push(padded.len());
            padded.push(' ');
            copied = offset;
        }
        padded.push_str(&original[copied..]);
        if !padded.ends_with(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']) {
            added.extend(padded.len()..padded.len() + LAST_BREAK.len_utf8());
            padded.push(LAST_BREAK);
        }
        Self {
            original,
            padded,
            added,
        }
    }

    /// The places in the original text at which an added space follows a real tag.
    fn spaces_after_tags(&self) -> Vec<usize> {
        let mut scanner = Scanner::new();
        scanner.set_encoding(Encoding::Utf8);
        scanner.set_input(BufReader::new(self.padded.as_bytes()));
        let mut last_good = 0;
        let mut offsets = Vec::new();
        for token in scanner.map_while(Result::ok) {
            let end = token.end_mark.index as usize;
            let is_tag = matches!(token.data, TokenData::Tag { .. });
            if is_tag
                && self.padded[end..].starts_with(' ')
                && self.added.binary_search(&end).is_ok()
            {
                offsets.push(self.offset(token.end_mark) as usize);
            }
            last_good = end;
        }
        // Past a syntax error nothing is known, and a space too many no longer matters.
        for (earlier, &at) in self.added.iter().enumerate() {
            if at > last_good && self.padded.as_bytes()[at] == b' ' {
                offsets.push(at - earlier);
            }
        }
        offsets
    }

    pub fn original(&self) -> &str {
        self.original
    }

    pub fn padded(&self) -> &str {
        &self.padded
    }

    /// The place in the original text that a mark of the parser means.
    pub fn offset(&self, mark: Mark) -> u32 {
        let index = mark.index as usize;
        (index - self.added.partition_point(|&at| at < index)) as u32
    }

    /// The value of a scalar that ends at `end`, without the line break that was added.
    pub fn scalar(&self, mut value: String, end: Mark) -> String {
        let is_files_own = self
            .original
            .trim_end_matches([' ', '\r', '\n'])
            .ends_with(LAST_BREAK);
        let took_the_break = end.index as usize == self.padded.len() && !is_files_own;
        if took_the_break && value.ends_with(LAST_BREAK) {
            value.pop();
        }
        value
    }
}
