//! Reads the words of a shell script: quotes, expansions, redirections and here-documents.

use std::mem;

use bstr::ByteSlice;

use super::outline::{IgnoredExit, Outline};

const DEEPEST: usize = 200;
const SEPARATORS: &[u8] = b" \t\n;&|<>()";
const REDIRECTIONS: [&str; 12] = [
    "<<<", "<<-", "&>>", "<<", ">>", "<&", ">&", "<>", ">|", "&>", "<", ">",
];

/// The offset at which a script stops making sense.
#[derive(Debug)]
pub struct Unparsed(pub usize);

pub type Parsed<T = ()> = Result<T, Unparsed>;

/// A here-document whose body begins on the next line.
struct Document {
    last_line: Vec<u8>,
    strips_tabs: bool,
    is_quoted: bool,
}

/// Each method that takes a sign or a word also skips the blanks after it.
pub struct ShellReader<'a> {
    /// It ends early while a part of the script is read by itself.
    text: &'a [u8],
    pub at: usize,
    pub outline: Outline,
    pub statement: usize,
    pub is_in_document: bool,
    documents: Vec<Document>,
    depth: usize,
}

impl<'a> ShellReader<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            at: 0,
            outline: Outline::default(),
            statement: 0,
            is_in_document: false,
            documents: Vec::new(),
            depth: 0,
        }
    }

    fn rest(&self) -> &'a [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub fn is_at(&self, sign: &str) -> bool {
        self.rest().starts_with(sign.as_bytes())
    }

    pub fn is_at_word(&self, word: &str) -> bool {
        let after = self.rest().strip_prefix(word.as_bytes());
        after.is_some_and(|after| after.first().is_none_or(|it| SEPARATORS.contains(it)))
    }

    pub fn is_at_argument(&self) -> bool {
        let is_plain = self.peek().is_some_and(|it| !SEPARATORS.contains(&it));
        is_plain || self.is_at("<(") || self.is_at(">(")
    }

    pub fn take(&mut self, sign: &str) -> bool {
        let is_there = self.is_at(sign);
        if is_there {
            self.at += sign.len();
            self.skip_blanks();
        }
        is_there
    }

    pub fn take_word(&mut self, word: &str) -> bool {
        self.is_at_word(word) && self.take(word)
    }

    pub fn expect(&mut self, sign: &str) -> Parsed {
        self.take(sign).then_some(()).ok_or(Unparsed(self.at))
    }

    pub fn expect_word(&mut self, word: &str) -> Parsed {
        self.take_word(word).then_some(()).ok_or(Unparsed(self.at))
    }

    pub fn skip_byte(&mut self) -> Parsed<u8> {
        let byte = self.peek().ok_or(Unparsed(self.at))?;
        self.at += 1;
        Ok(byte)
    }

    pub fn nested(&mut self, read: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.depth == DEEPEST {
            return Err(Unparsed(self.at));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// A comment counts as a blank.
    pub fn skip_blanks(&mut self) {
        loop {
            self.at += match self.rest() {
                [b' ' | b'\t', ..] => 1,
                [b'\\', b'\n', ..] => 2,
                rest @ [b'#', ..] => rest.find_byte(b'\n').unwrap_or(rest.len()),
                _ => return,
            };
        }
    }

    pub fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.is_at("\n") {
            self.at += 1;
            for document in mem::take(&mut self.documents) {
                self.document(&document);
            }
            self.skip_blanks();
        }
    }

    fn document(&mut self, document: &Document) {
        let (mut body_end, mut end) = (self.at, self.at);
        for line in self.rest().lines_with_terminator() {
            end += line.len();
            let bare = line.strip_suffix(b"\n").unwrap_or(line);
            if bare.trim_start_with(|it| it == '\t' && document.strips_tabs) == document.last_line {
                break;
            }
            body_end = end;
        }
        if !document.is_quoted {
            let was_in_document = mem::replace(&mut self.is_in_document, true);
            self.try_part(body_end, |reader| {
                while reader.peek().is_some() {
                    reader.piece(true)?;
                }
                Ok(())
            });
            self.is_in_document = was_in_document;
        }
        self.at = end;
    }

    /// Reads the text up to `end` by itself, and forgets it if that fails. Tells whether it could.
    fn try_part(&mut self, end: usize, read: impl FnOnce(&mut Self) -> Parsed) -> bool {
        let (whole, statement) = (self.text, self.statement);
        let counts = (self.outline.statements.len(), self.outline.commands.len());
        self.text = &whole[..end];
        let is_read = self.nested(read).is_ok();
        (self.text, self.statement) = (whole, statement);
        if !is_read {
            self.outline.statements.truncate(counts.0);
            self.outline.commands.truncate(counts.1);
        }
        is_read
    }

    /// Tells whether there was one.
    pub fn redirection(&mut self) -> Parsed<bool> {
        let rest = self.rest();
        let mut descriptor = rest.iter().take_while(|it| it.is_ascii_digit()).count();
        if let [b'{', name @ ..] = rest {
            let is_in_name = |it: &&u8| it.is_ascii_alphanumeric() || **it == b'_';
            descriptor = name.iter().take_while(is_in_name).count() + 2;
        }
        let rest = rest.get(descriptor..).unwrap_or_default();
        let is_here = |sign: &&str| rest.starts_with(sign.as_bytes());
        let Some(sign) = REDIRECTIONS.into_iter().find(is_here) else {
            return Ok(false);
        };
        if matches!(rest, [b'<' | b'>', b'(', ..]) {
            return Ok(false);
        }
        self.at += descriptor;
        self.take(sign);
        let word = self.word()?;
        if matches!(sign, "<<" | "<<-") {
            let is_quote = |byte: &u8| b"\\'\"".contains(byte);
            self.documents.push(Document {
                last_line: word.iter().copied().filter(|it| !is_quote(it)).collect(),
                strips_tabs: sign == "<<-",
                is_quoted: word.iter().any(is_quote),
            });
        }
        Ok(true)
    }

    pub fn word(&mut self) -> Parsed<&'a [u8]> {
        let start = self.at;
        loop {
            match self.rest() {
                [b'<' | b'>', b'(', ..] => {
                    let first = self.outline.commands.len();
                    self.substitution()?;
                    self.note_fate(first, IgnoredExit::ProcessSubstitution);
                }
                // This is an array, or a group in a pattern.
                [b'=' | b'?' | b'*' | b'+' | b'@' | b'!', b'(', ..] => {
                    self.at += 2;
                    self.nested(Self::words_in_parentheses)?;
                }
                [byte, ..] if !SEPARATORS.contains(byte) => self.piece(false)?,
                _ => break,
            }
        }
        let word = self.text.get(start..self.at).filter(|it| !it.is_empty());
        self.skip_blanks();
        word.ok_or(Unparsed(start))
    }

    fn words_in_parentheses(&mut self) -> Parsed {
        loop {
            self.skip_lines();
            if self.is_at_argument() {
                self.word()?;
                continue;
            }
            match self.skip_byte()? {
                b')' => return Ok(()),
                b'(' => self.nested(Self::words_in_parentheses)?,
                _ => {}
            }
        }
    }

    /// Reads one character, or all of the quotes or the expansion that it begins.
    fn piece(&mut self, is_quoted: bool) -> Parsed {
        match self.rest() {
            [b'\\', _, ..] => self.at += 2,
            [b'$', b'(', ..] => {
                self.at += 1;
                if !(self.is_at("((") && self.arithmetic()) {
                    self.at -= 1;
                    self.substitution()?;
                }
            }
            [b'$', b'{', ..] => self.pieces_up_to(2, b'}', is_quoted)?,
            [b'$', b'\'', ..] if !is_quoted => self.at = self.end_of_escaped(2, b'\'')? + 1,
            [b'$', b'$', ..] => self.at += 2,
            [b'\'', rest @ ..] if !is_quoted => {
                self.at += rest.find_byte(b'\'').ok_or(Unparsed(self.at))? + 2;
            }
            [b'"', ..] if !(is_quoted && self.is_in_document) => {
                self.pieces_up_to(1, b'"', true)?
            }
            [b'`', ..] => self.backquotes()?,
            _ => drop(self.skip_byte()?),
        }
        Ok(())
    }

    fn pieces_up_to(&mut self, opening: usize, closing: u8, is_quoted: bool) -> Parsed {
        self.at += opening;
        self.nested(|reader| {
            while reader.peek() != Some(closing) {
                reader.piece(is_quoted)?;
            }
            reader.skip_byte().map(drop)
        })
    }

    fn end_of_escaped(&self, opening: usize, closing: u8) -> Parsed<usize> {
        let mut at = self.at + opening;
        loop {
            match *self.text.get(at).ok_or(Unparsed(self.at))? {
                b'\\' => at += 2,
                byte if byte == closing => return Ok(at),
                _ => at += 1,
            }
        }
    }

    /// The shell takes backslashes out before it reads the commands, so those that have any are skipped.
    fn backquotes(&mut self) -> Parsed {
        let end = self.end_of_escaped(1, b'`')?;
        self.at += 1;
        if !self.text[self.at..end].contains(&b'\\') {
            self.try_part(end, Self::list);
        }
        self.at = end + 1;
        Ok(())
    }

    fn substitution(&mut self) -> Parsed {
        self.at += 2;
        // A here-document of the outer command begins after that command's own line.
        let outer = mem::take(&mut self.documents);
        self.list()?;
        self.documents.splice(..0, outer);
        match self.skip_byte()? {
            b')' => Ok(()),
            _ => Err(Unparsed(self.at)),
        }
    }

    /// Reads `((…))`. It reads nothing, and says so, if these are two subshells.
    pub fn arithmetic(&mut self) -> bool {
        let (start, mut open) = (self.at, 0);
        let is_closing = |&byte: &u8| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open < 0
        };
        let length = self.rest()[2..].iter().position(is_closing);
        let end = length.map(|length| start + 2 + length);
        let Some(end) = end.filter(|&end| self.text[end..].starts_with(b"))")) else {
            return false;
        };
        self.at += 2;
        self.try_part(end, |reader| {
            while reader.peek().is_some() {
                reader.piece(true)?;
            }
            Ok(())
        });
        self.at = end + 2;
        true
    }
}
