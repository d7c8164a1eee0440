//! The value that follows the name of a secret: in JSON, YAML, HCL, INI files, shell code,
//! headers, query strings, flags and tables of two columns.

use std::ops::Range;

use bstr::ByteSlice;

use super::labels::{Label, label_of};
use super::secret::{Secret, SecretOrigin, Shape};
use super::value_bounds::{Joint, bare, is_value, joint, quoted, starts_line, without_scheme};
use super::values::{SHORTEST_PIN, fits, span_of};
use super::{leaves, outline};

const LONGEST_VALUE: usize = 32 << 10;

pub fn find(text: &[u8], name: Range<usize>) -> Option<Vec<Secret>> {
    let text = &text[..text.len().min(name.end + LONGEST_VALUE)];
    let (joint, rest) = joint(text, &name)?;
    let is_json = text[name.end..].starts_with(b"\":") || text[name.end..].starts_with(b"\\\":");
    // Some output has a count of tokens on every line, and reading a name is slow.
    if is_json && !may_start_json_secret(rest) {
        return None;
    }
    let word = text[name.clone()].trim_start_with(|first| first == '-');
    let label = label_of(word)?;
    let origin = SecretOrigin::named(word);
    if joint == Joint::Loose
        && let Some(block) = outline::block_scalar(text, name.start, span_of(text, rest).start)
    {
        let is_secret = label != Label::Remote && !text[block.clone()].contains_str("{{");
        return is_secret.then(|| vec![Secret::new(block, origin)]);
    }
    if let Some(value) = quoted(rest) {
        let value = without_scheme(word, value);
        if label == Label::Store {
            return Some(leaves::within(text, span_of(text, value), &origin));
        }
        let is_secret = fits(label, value) && !value.starts_with(b"{\\");
        return is_secret.then(|| vec![Secret::new(span_of(text, value), origin)]);
    }
    let rest = without_scheme(word, rest);
    let is_enclosed = !starts_line(text, name.start);
    let value = bare(rest, joint, is_enclosed);
    let is_number = value.iter().all(u8::is_ascii_digit);
    let after = &rest[value.len()..];
    let fits_place = if is_json {
        is_number
    } else {
        is_value(word, value, after, joint, is_enclosed)
    };
    if !fits_place || !fits(label, value) {
        return None;
    }
    let mut secret = Secret::new(span_of(text, value), origin);
    if is_json {
        secret.shape = Shape::Number;
    }
    Some(vec![secret])
}

/// Only a string, a block of YAML or a long number can be one.
fn may_start_json_secret(value: &[u8]) -> bool {
    let digits = value.iter().take_while(|byte| byte.is_ascii_digit());
    matches!(value, [b'"' | b'\'' | b'\\' | b'|' | b'>', ..]) || digits.count() >= SHORTEST_PIN
}
