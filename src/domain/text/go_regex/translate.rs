//! Rewrites a Go regex piece by piece.

use std::fmt::Write;
use std::mem;

use super::error::{RegexError, RegexProblem};
use super::escape::{Escape, read_escape};
use super::reader::RegexReader;
use crate::domain::text::words::is_identifier;

const LARGEST_COUNT: u32 = 1000;
const LOOK_AROUNDS: [&str; 4] = ["?=", "?!", "?<=", "?<!"];
const NAMED_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
];
/// The letter after the backslash, and its translation.
const ASSERTIONS: [(&str, &str); 4] = [
    ("b", r"(?-u:\b)"),
    ("B", r"(?-u:\B)"),
    ("A", r"\A"),
    ("z", r"\z"),
];

pub fn translate(source: &str) -> Result<String, RegexError> {
    let mut translator = Translator::new(source);
    match translator.expression() {
        Ok(()) => Ok(translator.out),
        Err(problem) => Err(RegexError::new(source, problem)),
    }
}

/// The names of the groups, found without compiling.
pub fn group_names(source: &str) -> Vec<String> {
    let mut translator = Translator::new(source);
    match translator.expression() {
        Ok(()) => translator.names,
        Err(_) => Vec::new(),
    }
}

struct Translator<'a> {
    reader: RegexReader<'a>,
    out: String,
    names: Vec<String>,
}

impl<'a> Translator<'a> {
    fn new(source: &'a str) -> Self {
        Self {
            reader: RegexReader { rest: source },
            out: String::new(),
            names: Vec::new(),
        }
    }

    fn expression(&mut self) -> Result<(), RegexProblem> {
        let mut follows_repetition = false;
        while let Some(letter) = self.reader.letter() {
            let repetition = match letter {
                '*' | '+' | '?' => Some(letter.to_string()),
                '{' => self.counted()?,
                _ => None,
            };
            match &repetition {
                Some(_) if follows_repetition => return Err(RegexProblem::RepeatedRepetition),
                Some(repetition) => self.repetition(repetition),
                None => self.item(letter)?,
            }
            follows_repetition = repetition.is_some();
        }
        Ok(())
    }

    fn repetition(&mut self, repetition: &str) {
        self.out += repetition;
        if self.reader.skip("?") {
            self.out.push('?');
        }
    }

    fn item(&mut self, first: char) -> Result<(), RegexProblem> {
        match first {
            '.' | '^' | '$' | '|' | ')' => self.out.push(first),
            '(' => self.group()?,
            '[' => self.class()?,
            '\\' => self.escape_outside_class()?,
            _ => self.literal(first),
        }
        Ok(())
    }

    fn literal(&mut self, letter: char) {
        if letter.is_ascii_alphanumeric() {
            self.out.push(letter);
        } else {
            let _ = write!(self.out, r"\x{{{:x}}}", letter as u32);
        }
    }

    /// Reads `{n}`, `{n,}` or `{n,m}`. Any other brace is a literal.
    fn counted(&mut self) -> Result<Option<String>, RegexProblem> {
        let rest = self.reader.rest;
        let Some(length) = rest.find(|letter: char| !letter.is_ascii_digit() && letter != ',')
        else {
            return Ok(None);
        };
        let (inside, after) = rest.split_at(length);
        let Some(after) = after.strip_prefix('}') else {
            return Ok(None);
        };
        let (low, high) = inside.split_once(',').unwrap_or((inside, ""));
        let is_well_formed = is_count(low) && (high.is_empty() || is_count(high));
        if !is_well_formed {
            return Ok(None);
        }
        if is_too_large(low) || is_too_large(high) {
            return Err(RegexProblem::CountTooLarge);
        }
        self.reader.rest = after;
        Ok(Some(format!("{{{inside}}}")))
    }

    fn group(&mut self) -> Result<(), RegexProblem> {
        self.out.push('(');
        let rest = self.reader.rest;
        if LOOK_AROUNDS.iter().any(|start| rest.starts_with(start)) {
            Err(RegexProblem::LookAround)
        } else if self.reader.skip("?P<") || self.reader.skip("?<") {
            self.group_name()
        } else if self.reader.skip("?") {
            self.group_flags()
        } else {
            Ok(())
        }
    }

    fn group_name(&mut self) -> Result<(), RegexProblem> {
        let Some(name) = self.reader.until(">") else {
            return Err(RegexProblem::NotClosed("a group name"));
        };
        if !is_identifier(name) {
            return Err(RegexProblem::GroupName(name.into()));
        }
        self.out += &format!("?P<{name}>");
        self.names.push(name.into());
        Ok(())
    }

    fn group_flags(&mut self) -> Result<(), RegexProblem> {
        let Some(last) = self.reader.rest.find([':', ')']) else {
            return Err(RegexProblem::NotClosed("a group"));
        };
        let (flags, rest) = self.reader.rest.split_at(last + 1);
        if !flags.chars().all(|flag| "imsU-:)".contains(flag)) {
            return Err(RegexProblem::UnknownFlag(flags.into()));
        }
        self.out += &format!("?{flags}");
        self.reader.rest = rest;
        Ok(())
    }

    fn escape_outside_class(&mut self) -> Result<(), RegexProblem> {
        for (name, assertion) in ASSERTIONS {
            if self.reader.skip(name) {
                self.out += assertion;
                return Ok(());
            }
        }
        if self.reader.skip("Q") {
            self.quoted();
            return Ok(());
        }
        match read_escape(&mut self.reader)? {
            Escape::Letter(letter) => self.literal(letter),
            Escape::Class(class) => self.out += &class,
        }
        Ok(())
    }

    /// Copies the text after `\Q`, which without a `\E` runs to the end.
    fn quoted(&mut self) {
        let quoted = match self.reader.until(r"\E") {
            Some(quoted) => quoted,
            None => mem::take(&mut self.reader.rest),
        };
        for letter in quoted.chars() {
            self.literal(letter);
        }
    }

    fn class(&mut self) -> Result<(), RegexProblem> {
        self.out.push('[');
        if self.reader.skip("^") {
            self.out.push('^');
        }
        // The first item is read before any test for the end, since a `]` there is a literal.
        self.class_item()?;
        while !self.reader.skip("]") {
            self.class_item()?;
        }
        self.out.push(']');
        Ok(())
    }

    fn class_item(&mut self) -> Result<(), RegexProblem> {
        if let Some(inside) = self.reader.rest.strip_prefix("[:")
            && let Some((name, rest)) = inside.split_once(":]")
        {
            self.reader.rest = rest;
            return self.named_class(name);
        }
        match self.class_member()? {
            Escape::Class(class) => self.out += &class,
            Escape::Letter(low) => self.letter_or_range(low)?,
        }
        Ok(())
    }

    fn named_class(&mut self, name: &str) -> Result<(), RegexProblem> {
        let bare = name.strip_prefix('^').unwrap_or(name);
        if !NAMED_CLASSES.contains(&bare) {
            return Err(RegexProblem::UnknownClass(name.into()));
        }
        self.out += &format!("[:{name}:]");
        Ok(())
    }

    fn letter_or_range(&mut self, low: char) -> Result<(), RegexProblem> {
        self.literal(low);
        if !self.reader.rest.starts_with("-]") && self.reader.skip("-") {
            let Escape::Letter(high) = self.class_member()? else {
                return Err(RegexProblem::RangeEndsInClass);
            };
            self.out.push('-');
            self.literal(high);
        }
        Ok(())
    }

    fn class_member(&mut self) -> Result<Escape, RegexProblem> {
        match self.reader.letter() {
            None => Err(RegexProblem::NotClosed("a [class]")),
            Some('\\') => read_escape(&mut self.reader),
            Some(letter) => Ok(Escape::Letter(letter)),
        }
    }
}

/// Whether digits and commas make one number. Go takes none with a leading zero.
fn is_count(text: &str) -> bool {
    text == "0" || (text.starts_with(|first| first != '0') && !text.contains(','))
}

fn is_too_large(count: &str) -> bool {
    match count.parse::<u32>() {
        Ok(count) => count > LARGEST_COUNT,
        Err(_) => !count.is_empty(),
    }
}
