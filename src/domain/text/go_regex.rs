//! Go's regular expressions, rewritten into the dialect of the `regex` crate.
//!
//! The two look alike but differ silently: Go's `\d` is ASCII, its stray braces are literal, and it
//! has no class operators. So every literal is written out as an escape, and only what Go knows gets through.

use std::fmt::{Display, Write};

use regex::bytes::Regex;

use super::words::is_identifier;

#[derive(Debug, thiserror::Error)]
#[error("invalid regex \"{regex}\": {fault}")]
pub struct RegexError {
    regex: String,
    fault: Fault,
}

impl RegexError {
    /// The regex engine would not take the translation of `regex`.
    pub fn refused(regex: &str, error: &dyn Display) -> Self {
        // The lines before the last quote the translation, which the user never wrote.
        let message = error.to_string();
        let last_line = message.lines().last().unwrap_or_default();
        Self {
            regex: regex.into(),
            fault: Fault::Refused(last_line.trim_start_matches("error: ").into()),
        }
    }
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("a repetition cannot be repeated")]
    RepeatedRepetition,
    #[error("a repeat count is above 1000")]
    CountTooLarge,
    #[error("Go's syntax has no look-ahead or look-behind")]
    LookAround,
    #[error("Go's syntax has no back-references")]
    BackReference,
    #[error("it ends with a backslash")]
    TrailingBackslash,
    #[error("a numeric escape is malformed")]
    NumericEscape,
    #[error("a range ends in a class")]
    RangeEndsInClass,
    #[error("the group name {0:?} is not an identifier")]
    GroupName(String),
    #[error("unknown flag in (?{0}")]
    UnknownFlag(String),
    #[error("unknown escape \\{0}")]
    UnknownEscape(char),
    #[error("unknown class [:{0}:]")]
    UnknownClass(String),
    #[error("{0} is not closed")]
    NotClosed(&'static str),
    #[error("{0}")]
    Refused(String),
}

pub fn compile(source: &str) -> Result<Regex, RegexError> {
    build(source, &translate(source)?)
}

/// The same expression, made to fill the whole text.
pub fn compile_anchored(source: &str) -> Result<Regex, RegexError> {
    build(source, &format!(r"\A(?:{})\z", translate(source)?))
}

fn build(source: &str, translated: &str) -> Result<Regex, RegexError> {
    Regex::new(translated).map_err(|error| RegexError::refused(source, &error))
}

pub fn translate(source: &str) -> Result<String, RegexError> {
    let mut translator = Translator {
        rest: source,
        out: String::new(),
        names: Vec::new(),
    };
    translator.expression().map_err(|fault| RegexError {
        regex: source.into(),
        fault,
    })?;
    Ok(translator.out)
}

/// The names of the groups, found without compiling.
pub fn group_names(source: &str) -> Vec<String> {
    let mut translator = Translator {
        rest: source,
        out: String::new(),
        names: Vec::new(),
    };
    translator
        .expression()
        .map_or(Vec::new(), |()| translator.names)
}

enum Escape {
    Letter(char),
    /// Text that is valid both inside and outside brackets.
    Class(String),
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    names: Vec<String>,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let letter = self.rest.chars().next()?;
        self.rest = &self.rest[letter.len_utf8()..];
        Some(letter)
    }

    fn skip(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    fn literal(&mut self, letter: char) {
        if letter.is_ascii_alphanumeric() {
            self.out.push(letter);
        } else {
            let _ = write!(self.out, r"\x{{{:x}}}", letter as u32);
        }
    }

    fn expression(&mut self) -> Result<(), Fault> {
        let mut repeated = false;
        while let Some(letter) = self.next() {
            let repetition = match letter {
                '*' | '+' | '?' => Some(letter.to_string()),
                '{' => self.counted()?,
                _ => None,
            };
            let was_repeated = std::mem::replace(&mut repeated, repetition.is_some());
            if let Some(repetition) = repetition {
                if was_repeated {
                    return Err(Fault::RepeatedRepetition);
                }
                self.out += &repetition;
                if self.skip("?") {
                    self.out.push('?');
                }
                continue;
            }
            match letter {
                '.' | '^' | '$' | '|' | ')' => self.out.push(letter),
                '(' => self.group()?,
                '[' => self.class()?,
                '\\' => self.escape_outside_class()?,
                _ => self.literal(letter),
            }
        }
        Ok(())
    }

    /// `{n}`, `{n,}` or `{n,m}`. Any other brace is a literal.
    fn counted(&mut self) -> Result<Option<String>, Fault> {
        let length = self
            .rest
            .find(|letter: char| !letter.is_ascii_digit() && letter != ',')
            .unwrap_or(0);
        let inside = &self.rest[..length];
        let (low, high) = inside.split_once(',').unwrap_or((inside, ""));
        let is_number = |text: &str| {
            text == "0" || (text.starts_with(|first| first != '0') && !text.contains(','))
        };
        if !self.rest[length..].starts_with('}')
            || !is_number(low)
            || !(high.is_empty() || is_number(high))
        {
            return Ok(None);
        }
        let small =
            |text: &str| text.is_empty() || text.parse().is_ok_and(|count: u32| count <= 1000);
        if !(small(low) && small(high)) {
            return Err(Fault::CountTooLarge);
        }
        self.rest = &self.rest[length + 1..];
        Ok(Some(format!("{{{inside}}}")))
    }

    fn group(&mut self) -> Result<(), Fault> {
        self.out.push('(');
        if self.rest.starts_with("?=")
            || ["?!", "?<=", "?<!"]
                .iter()
                .any(|start| self.rest.starts_with(start))
        {
            return Err(Fault::LookAround);
        }
        if self.skip("?P<") || self.skip("?<") {
            let name = self.until(">").ok_or(Fault::NotClosed("a group name"))?;
            if !is_identifier(name) {
                return Err(Fault::GroupName(name.into()));
            }
            self.out += &format!("?P<{name}>");
            self.names.push(name.into());
        } else if self.skip("?") {
            let flags = self
                .rest
                .find([':', ')'])
                .map(|end| &self.rest[..=end])
                .ok_or(Fault::NotClosed("a group"))?;
            if !flags.chars().all(|flag| "imsU-:)".contains(flag)) {
                return Err(Fault::UnknownFlag(flags.into()));
            }
            self.out += &format!("?{flags}");
            self.rest = &self.rest[flags.len()..];
        }
        Ok(())
    }

    fn escape_outside_class(&mut self) -> Result<(), Fault> {
        for (name, assertion) in [
            ("b", r"(?-u:\b)"),
            ("B", r"(?-u:\B)"),
            ("A", r"\A"),
            ("z", r"\z"),
        ] {
            if self.skip(name) {
                self.out += assertion;
                return Ok(());
            }
        }
        if self.skip("Q") {
            let quoted = self
                .until(r"\E")
                .unwrap_or_else(|| std::mem::take(&mut self.rest));
            quoted.chars().for_each(|letter| self.literal(letter));
            return Ok(());
        }
        match self.escape()? {
            Escape::Letter(letter) => self.literal(letter),
            Escape::Class(class) => self.out += &class,
        }
        Ok(())
    }

    fn escape(&mut self) -> Result<Escape, Fault> {
        let before = self.rest;
        let letter = self.next().ok_or(Fault::TrailingBackslash)?;
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        let number = |digits: Option<&str>, radix| {
            let code = digits.and_then(|digits| u32::from_str_radix(digits, radix).ok());
            code.and_then(char::from_u32)
                .map(Escape::Letter)
                .ok_or(Fault::NumericEscape)
        };
        Ok(match letter {
            'd' | 'D' => Escape::Class(format!("[{negation}0-9]")),
            'w' | 'W' => Escape::Class(format!("[{negation}0-9A-Za-z_]")),
            's' | 'S' => Escape::Class(format!(r"[{negation}\t\n\f\r\x20]")),
            'p' | 'P' => {
                let name = if self.skip("{") {
                    self.until("}").map(String::from)
                } else {
                    self.next().map(String::from)
                };
                let name = name.ok_or(Fault::NotClosed("a Unicode class"))?;
                let negated = name.starts_with('^') != (letter == 'P');
                Escape::Class(format!(
                    r"\{}{{{}}}",
                    if negated { 'P' } else { 'p' },
                    name.trim_start_matches('^')
                ))
            }
            'x' if self.skip("{") => number(self.until("}"), 16)?,
            'x' => {
                let escape = number(self.rest.get(..2), 16)?;
                self.rest = &self.rest[2..];
                escape
            }
            '0'..='7' => {
                let length = before
                    .bytes()
                    .take(3)
                    .take_while(|digit| (b'0'..=b'7').contains(digit))
                    .count();
                if !(letter == '0' || length > 1) {
                    return Err(Fault::BackReference);
                }
                self.rest = &before[length..];
                number(Some(&before[..length]), 8)?
            }
            'a' => Escape::Letter('\x07'),
            'f' => Escape::Letter('\x0c'),
            'n' => Escape::Letter('\n'),
            'r' => Escape::Letter('\r'),
            't' => Escape::Letter('\t'),
            'v' => Escape::Letter('\x0b'),
            _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => Escape::Letter(letter),
            _ => return Err(Fault::UnknownEscape(letter)),
        })
    }

    fn class_member(&mut self) -> Result<Escape, Fault> {
        match self.next().ok_or(Fault::NotClosed("a [class]"))? {
            '\\' => self.escape(),
            letter => Ok(Escape::Letter(letter)),
        }
    }

    fn class(&mut self) -> Result<(), Fault> {
        let opening = if self.skip("^") { "[^" } else { "[" };
        self.out += opening;
        let mut first = true;
        while std::mem::take(&mut first) || !self.skip("]") {
            if self.rest.starts_with("[:") && self.rest[2..].contains(":]") && self.skip("[:") {
                let name = self.until(":]").unwrap_or_default();
                let known = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
                let bare = name.strip_prefix('^').unwrap_or(name);
                if !known.split(' ').any(|known| known == bare) {
                    return Err(Fault::UnknownClass(name.into()));
                }
                self.out += &format!("[:{name}:]");
                continue;
            }
            match self.class_member()? {
                Escape::Class(class) => self.out += &class,
                Escape::Letter(low) => {
                    self.literal(low);
                    if !self.rest.starts_with("-]") && self.skip("-") {
                        let Escape::Letter(high) = self.class_member()? else {
                            return Err(Fault::RangeEndsInClass);
                        };
                        self.out.push('-');
                        self.literal(high);
                    }
                }
            }
        }
        self.out.push(']');
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_mean_what_they_mean_in_go() {
        for (source, good, bad) in [
            (r"^\d\w\s$", "1a ", "٣a "),
            (r"é\b", "éa", "é "),
            (r"^\Qa.b\E+$", "a.bb", "axb"),
            (r"^{.items}{,2}a{2}$", "{.items}{,2}aa", "{.items}aa"),
            (r"^[\w-.]+$", "a-.", "é"),
            (r"^[[][]][^]]$", "[]a", "[]]"),
            (r"^[a&&b~~]$", "&", "c"),
            (r"^[+--]$", ",", "."),
            (r"^\<\101\0\x41\x{e9}$", "<A\0Aé", "A"),
            (r"(?i)^[[:alpha:]]\p{^Greek} #$", "Aa #", "Aα #"),
        ] {
            let regex = compile(source).unwrap();
            assert!(
                regex.is_match(good.as_bytes()) && !regex.is_match(bad.as_bytes()),
                "{source}"
            );
        }
    }

    #[test]
    fn what_go_refuses_is_refused() {
        for source in [
            "(", ")", "[a", "a**", r"\1", "(?=a)", "(?x)a", r"\e", "a{1001}", "[z-a]", "[[:no:]]",
            "\\",
        ] {
            assert!(compile(source).is_err(), "{source}");
        }
    }
}
