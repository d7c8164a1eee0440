//! Pads a YAML text in the two places where libyaml-safer would otherwise panic on valid input:
//! after a block of text that ends the file without a line break, and between a tag and a comma.
//! It also hides the colon of `[ssh, host:]`, which Go's parser takes as text and this one refuses.

use std::borrow::Cow;
use std::io::BufReader;
use std::sync::LazyLock;

use libyaml_safer::{Encoding, Mark, ScalarStyle, Scanner, Token, TokenData};
use memchr::memchr_iter;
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
    /// The offsets in `original` of the colons that are hidden, in order.
    colons: Vec<usize>,
}

impl<'a> Padded<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut commas = Vec::new();
        if text.contains('!') {
            commas.extend(TAG_AND_COMMA.find_iter(text).map(|found| found.end() - 1));
        }
        let ends_item = |&at: &usize| text[at + 1..].starts_with([',', ']', '}']);
        let colons: Vec<usize> = memchr_iter(b':', text.as_bytes())
            .filter(ends_item)
            .collect();
        if commas.is_empty() && colons.is_empty() {
            return Self::changed(text, &[], colons);
        }
        // Most of these lie inside ordinary text, which only the scanner can tell.
        let trial = Self::changed(text, &commas, colons);
        Self::changed(
            text,
            &trial.spaces_after_tags(),
            trial.colons_after_values(),
        )
    }

    /// Adds a space before each of the offsets, and hides the colons.
    fn changed(original: &'a str, offsets: &[usize], colons: Vec<usize>) -> Self {
        let mut text = Cow::Borrowed(original);
        for &colon in &colons {
            text.to_mut().replace_range(colon..=colon, "_");
        }
        let mut padded =
            String::with_capacity(original.len() + offsets.len() + LAST_BREAK.len_utf8());
        let mut added = Vec::new();
        let mut copied = 0;
        for &offset in offsets {
            padded.push_str(&text[copied..offset]);
            added.push(padded.len());
            padded.push(' ');
            copied = offset;
        }
        padded.push_str(&text[copied..]);
        if !padded.ends_with(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']) {
            added.extend(padded.len()..padded.len() + LAST_BREAK.len_utf8());
            padded.push(LAST_BREAK);
        }
        Self {
            original,
            padded,
            added,
            colons,
        }
    }

    fn tokens(&self) -> impl Iterator<Item = Token> {
        let mut scanner = Scanner::new();
        scanner.set_encoding(Encoding::Utf8);
        scanner.set_input(BufReader::new(self.padded.as_bytes()));
        scanner.map_while(Result::ok)
    }

    /// The hidden colon that lies just before a mark.
    fn colon_before(&self, mark: Mark) -> Option<usize> {
        let last = (self.offset(mark) as usize).checked_sub(1)?;
        self.colons.binary_search(&last).is_ok().then_some(last)
    }

    /// The hidden colons that end a value without quotes. After a key, as in `{name:}`, one may as
    /// well be meant as YAML's own, so it stays an error.
    fn colons_after_values(&self) -> Vec<usize> {
        let mut colons = Vec::new();
        let mut open_are_lists = Vec::new();
        let mut follows_key = false;
        for token in self.tokens() {
            match token.data {
                TokenData::FlowSequenceStart => open_are_lists.push(true),
                TokenData::FlowMappingStart => open_are_lists.push(false),
                TokenData::FlowSequenceEnd | TokenData::FlowMappingEnd => {
                    open_are_lists.pop();
                }
                TokenData::Anchor { .. } | TokenData::Tag { .. } => continue,
                TokenData::Scalar {
                    style: ScalarStyle::Plain,
                    ref value,
                } if value.len() > 1 && (follows_key || open_are_lists.last() == Some(&true)) => {
                    colons.extend(self.colon_before(token.end_mark));
                }
                _ => {}
            }
            follows_key = matches!(token.data, TokenData::Value);
        }
        colons
    }

    /// The places in the original text at which an added space follows a real tag.
    fn spaces_after_tags(&self) -> Vec<usize> {
        let mut last_good = 0;
        let mut offsets = Vec::new();
        for token in self.tokens() {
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

    /// The value of a scalar that ends at `end`, as the original text has it.
    pub fn scalar(&self, mut value: String, end: Mark) -> String {
        if value.ends_with('_') && self.colon_before(end).is_some() {
            value.pop();
            value.push(':');
        }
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
