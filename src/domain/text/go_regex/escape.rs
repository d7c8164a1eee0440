//! The escapes that mean the same inside and outside brackets.

use super::error::RegexProblem;
use super::reader::RegexReader;

pub enum Escape {
    Letter(char),
    /// Text that is valid both inside and outside brackets.
    Class(String),
}

/// Reads what follows a backslash.
pub fn read_escape(reader: &mut RegexReader) -> Result<Escape, RegexProblem> {
    if reader.rest.starts_with(is_octal_digit) {
        return octal(reader);
    }
    let letter = reader.letter().ok_or(RegexProblem::TrailingBackslash)?;
    let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
    Ok(match letter {
        'd' | 'D' => Escape::Class(format!("[{negation}0-9]")),
        'w' | 'W' => Escape::Class(format!("[{negation}0-9A-Za-z_]")),
        's' | 'S' => Escape::Class(format!(r"[{negation}\t\n\f\r\x20]")),
        'p' | 'P' => unicode_class(reader, letter == 'P')?,
        'x' if reader.skip("{") => numbered(reader.until("}"), 16)?,
        'x' => numbered(reader.take(2), 16)?,
        'a' => Escape::Letter('\x07'),
        'f' => Escape::Letter('\x0c'),
        'n' => Escape::Letter('\n'),
        'r' => Escape::Letter('\r'),
        't' => Escape::Letter('\t'),
        'v' => Escape::Letter('\x0b'),
        _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => Escape::Letter(letter),
        _ => return Err(RegexProblem::UnknownEscape(letter)),
    })
}

fn is_octal_digit(letter: char) -> bool {
    letter.is_digit(8)
}

fn octal(reader: &mut RegexReader) -> Result<Escape, RegexProblem> {
    let digits = reader
        .rest
        .chars()
        .take_while(|&letter| is_octal_digit(letter));
    let length = digits.take(3).count();
    if length == 1 && !reader.rest.starts_with('0') {
        return Err(RegexProblem::BackReference);
    }
    numbered(reader.take(length), 8)
}

fn numbered(digits: Option<&str>, radix: u32) -> Result<Escape, RegexProblem> {
    let digits = digits.ok_or(RegexProblem::NumericEscape)?;
    let code = u32::from_str_radix(digits, radix).map_err(|_| RegexProblem::NumericEscape)?;
    let letter = char::from_u32(code).ok_or(RegexProblem::NumericEscape)?;
    Ok(Escape::Letter(letter))
}

fn unicode_class(reader: &mut RegexReader, is_capital: bool) -> Result<Escape, RegexProblem> {
    let name = if reader.skip("{") {
        reader.until("}").map(String::from)
    } else {
        reader.letter().map(String::from)
    };
    let name = name.ok_or(RegexProblem::NotClosed("a Unicode class"))?;
    // Both `\P` and a leading `^` negate, so together they cancel.
    let negated = name.starts_with('^') != is_capital;
    let letter = if negated { 'P' } else { 'p' };
    let name = name.trim_start_matches('^');
    Ok(Escape::Class(format!(r"\{letter}{{{name}}}")))
}
