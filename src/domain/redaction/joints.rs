//! What joins a name to its value.

use std::ops::Range;

use super::tokens::run_end;
use super::values::is_random;

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Joint {
    /// `NAME=value`, where the value ends with its word.
    Tight,
    /// `name: value` or `name = value`, which source code and prose have too.
    Loose,
    /// `--name value`.
    Flag,
    /// The gap between two columns.
    Gap,
}

pub fn without_blanks(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| b" \t".contains(byte)).count()..]
}

/// The joint after a name, and the text after that.
pub fn joint<'a>(text: &'a [u8], name: &Range<usize>) -> Option<(Joint, &'a [u8])> {
    let after = &text[name.end..];
    let closing = after
        .iter()
        .take_while(|byte| b"\\\"']".contains(byte))
        .count();
    let after = &after[closing..];
    let rest = without_blanks(after);
    let gap = &after[..after.len() - rest.len()];
    let is_flag = text[name.clone()].starts_with(b"--");
    match rest {
        [b'=', b'=' | b'~', ..] | [b':', b':' | b'/', ..] => None,
        [b'=', b'>', value @ ..] | [b':' | b'?', b'=', value @ ..] => {
            Some((Joint::Loose, without_blanks(value)))
        }
        [b'=', value @ ..] if gap.is_empty() => Some((Joint::Tight, value)),
        // Without a space or a quote, a colon joins the parts of an ARN or of an image's name.
        [b':', next, ..] if closing == 0 && !b" \t\"'".contains(next) => None,
        [b'=' | b':', value @ ..] => Some((Joint::Loose, without_blanks(value))),
        _ if gap.is_empty() || closing > 0 => None,
        _ if is_flag => (gap.len() == 1).then_some((Joint::Flag, rest)),
        [b'|', value @ ..] => Some((Joint::Gap, without_blanks(value))),
        _ if gap != b" " && starts_line(text, name.start) => Some((Joint::Gap, rest)),
        // This is how `.netrc` and the `set` of fish or csh put it.
        _ if is_random(&rest[..run_end(rest, 0, "+/=_-")]) => Some((Joint::Flag, rest)),
        _ => None,
    }
}

/// Whether only indentation, a list's dash or `export` comes before this place on its line.
pub fn starts_line(text: &[u8], at: usize) -> bool {
    let before = text[..at].strip_suffix(b"export ").unwrap_or(&text[..at]);
    let mut bytes = before.iter().rev();
    bytes
        .find(|byte| !b" \t-".contains(byte))
        .is_none_or(|&byte| byte == b'\n')
}
