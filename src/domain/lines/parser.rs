//! Reads the grammar that sh, bash and zsh share, and bash's additions to it.

use std::mem;

use super::outline::{Command, IgnoredExit, Outline, Statement};
use super::words::{Parsed, ShellReader, Unparsed};

const CLOSING_WORDS: [&str; 8] = ["then", "else", "elif", "fi", "do", "done", "esac", "}"];
const DECLARATIONS: [&str; 5] = ["local", "export", "readonly", "declare", "typeset"];
/// An assignment before one of these would stay, and none of them starts a program.
const SPECIAL_BUILTINS: [&str; 12] = [
    ".", ":", "break", "continue", "exit", "return", "set", "shift", "source", "times", "trap",
    "unset",
];

/// The error is the offset at which the script stops making sense.
pub fn parse(script: &[u8]) -> Result<Outline, Unparsed> {
    let mut reader = ShellReader::new(script);
    reader.skip_lines();
    reader.outline.start = reader.at;
    reader.list()?;
    if reader.peek().is_some() {
        return Err(Unparsed(reader.at));
    }
    Ok(reader.outline)
}

/// Where the first word of a script is, whether or not the rest can be read.
pub fn start_of(script: &[u8]) -> usize {
    let mut reader = ShellReader::new(script);
    reader.skip_lines();
    reader.at
}

impl ShellReader<'_> {
    /// Reads statements up to a word or a sign that closes something.
    pub(super) fn list(&mut self) -> Parsed {
        self.nested(|reader| {
            loop {
                reader.skip_lines();
                let is_closed = matches!(reader.peek(), None | Some(b')' | b';'))
                    || CLOSING_WORDS.iter().any(|word| reader.is_at_word(word));
                if is_closed {
                    return Ok(());
                }
                let first = reader.outline.commands.len();
                reader.statement()?;
                if reader.take("&") {
                    reader.note_fate(first, IgnoredExit::Background);
                } else if !reader.is_at(";;") && !reader.is_at(";&") {
                    reader.take(";");
                }
            }
        })
    }

    fn statement(&mut self) -> Parsed {
        let index = self.outline.statements.len();
        let is_group = self.is_at_word("{") || (self.is_at("(") && !self.is_at("(("));
        // `$(<file)` must stay just that.
        let is_counted = !is_group && !self.is_at("<") && !self.is_in_document;
        self.outline.statements.push(Statement {
            offset: self.at,
            is_counted,
        });
        let outer = mem::replace(&mut self.statement, index);
        let first = self.outline.commands.len();
        self.pipeline()?;
        loop {
            let is_and = self.take("&&");
            if !is_and && !self.take("||") {
                break;
            }
            self.skip_lines();
            if is_and {
                self.note_fate(first, IgnoredExit::AndList);
            } else {
                let is_swallowed = self.is_at_word("true") || self.is_at_word(":");
                let fate = if is_swallowed {
                    IgnoredExit::Swallowed
                } else {
                    IgnoredExit::Tested
                };
                self.replace_and_list(first, fate);
            }
            self.pipeline()?;
        }
        self.statement = outer;
        Ok(())
    }

    /// What comes after `||`, or around a condition, also gets the failure of the left of `&&`.
    fn replace_and_list(&mut self, first: usize, fate: IgnoredExit) {
        for command in &mut self.outline.commands[first..] {
            command.fates.retain(|it| *it != IgnoredExit::AndList);
            command.fates.push(fate);
        }
    }

    fn pipeline(&mut self) -> Parsed {
        let first = self.outline.commands.len();
        let is_negated = self.take_word("!");
        if self.take_word("time") {
            self.take_word("-p");
        }
        loop {
            let own = self.outline.commands.len();
            self.nested(Self::command)?;
            if self.is_at("||") || !(self.take("|&") || self.take("|")) {
                break;
            }
            self.note_fate(own, IgnoredExit::Pipeline);
            self.skip_lines();
        }
        if is_negated {
            self.note_fate(first, IgnoredExit::Tested);
        }
        Ok(())
    }

    fn command(&mut self) -> Parsed {
        self.take_word("coproc");
        if self.is_at("((") && self.arithmetic() {
            self.skip_blanks();
        } else if self.take("(") {
            self.list()?;
            self.expect(")")?;
        } else if self.take_word("{") {
            self.list()?;
            self.expect_word("}")?;
        } else if self.take_word("if") {
            self.conditional()?;
        } else if self.take_word("while") || self.take_word("until") {
            self.condition()?;
            self.loop_body()?;
        } else if self.take_word("for") || self.take_word("select") {
            self.for_loop()?;
        } else if self.take_word("case") {
            self.case()?;
        } else if self.take_word("[[") {
            self.test()?;
        } else if self.take_word("function") {
            self.argument()?;
            return self.function_body();
        } else {
            return self.simple_command();
        }
        while self.redirection()? {}
        Ok(())
    }

    fn condition(&mut self) -> Parsed {
        let first = self.outline.commands.len();
        self.list()?;
        self.replace_and_list(first, IgnoredExit::Tested);
        Ok(())
    }

    fn conditional(&mut self) -> Parsed {
        loop {
            self.condition()?;
            self.expect_word("then")?;
            self.list()?;
            if !self.take_word("elif") {
                break;
            }
        }
        if self.take_word("else") {
            self.list()?;
        }
        self.expect_word("fi")
    }

    fn loop_body(&mut self) -> Parsed {
        if self.is_at_word("{") {
            return self.command();
        }
        self.expect_word("do")?;
        self.list()?;
        self.expect_word("done")
    }

    fn for_loop(&mut self) -> Parsed {
        if !(self.is_at("((") && self.arithmetic()) {
            self.argument()?;
            self.skip_lines();
            if self.take_word("in") {
                while self.is_at_argument() {
                    self.argument()?;
                }
            }
        }
        self.skip_blanks();
        self.take(";");
        self.skip_lines();
        self.loop_body()
    }

    fn case(&mut self) -> Parsed {
        self.argument()?;
        self.skip_lines();
        self.expect_word("in")?;
        loop {
            self.skip_lines();
            if self.take_word("esac") {
                return Ok(());
            }
            self.take("(");
            self.argument()?;
            while self.take("|") {
                self.argument()?;
            }
            self.expect(")")?;
            self.list()?;
            let _ = self.take(";;&") || self.take(";;") || self.take(";&");
        }
    }

    fn test(&mut self) -> Parsed {
        loop {
            self.skip_lines();
            if self.take_word("]]") {
                return Ok(());
            } else if self.is_at_argument() {
                self.argument()?;
            } else {
                self.skip_byte()?;
            }
        }
    }

    fn function_body(&mut self) -> Parsed {
        self.outline.statements[self.statement].is_counted = false;
        let before = self.at;
        if !(self.take("(") && self.take(")")) {
            self.at = before;
        }
        self.skip_lines();
        self.nested(Self::command)
    }

    fn simple_command(&mut self) -> Parsed {
        let (offset, first) = (self.at, self.outline.commands.len());
        let mut words = Vec::new();
        loop {
            if self.redirection()? {
                continue;
            } else if !self.is_at_argument() {
                break;
            }
            let word = self.word()?;
            if !words.is_empty() || !is_assignment(word) {
                words.push(word);
            }
        }
        if self.at == offset {
            return Err(Unparsed(offset));
        }
        let Some(&name) = words.first() else {
            return Ok(());
        };
        let is_among = |names: &[&str]| names.iter().any(|it| it.as_bytes() == name);
        if words.len() == 1 && self.is_at("(") {
            return self.function_body();
        } else if is_among(&DECLARATIONS) {
            self.note_fate(first, IgnoredExit::Declaration);
            return Ok(());
        }
        self.note_fate(first, IgnoredExit::Argument);
        let keeps_assignments = is_among(&["eval", "exec"]);
        if !is_among(&SPECIAL_BUILTINS) && (!keeps_assignments || words.len() > 1) {
            self.outline.commands.push(Command {
                offset,
                statement: self.statement,
                keeps_assignments,
                fates: Vec::new(),
            });
        }
        Ok(())
    }

    fn argument(&mut self) -> Parsed {
        let first = self.outline.commands.len();
        self.word()?;
        self.note_fate(first, IgnoredExit::Argument);
        Ok(())
    }

    /// It holds for the commands from `first` on.
    pub(super) fn note_fate(&mut self, first: usize, fate: IgnoredExit) {
        for command in &mut self.outline.commands[first..] {
            command.fates.push(fate);
        }
    }
}

fn is_assignment(word: &[u8]) -> bool {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let length = word.iter().take_while(is_in_name).count();
    let rest = &word[length..];
    let is_element = rest.starts_with(b"[") && rest.contains(&b'=');
    length > 0 && (rest.starts_with(b"=") || rest.starts_with(b"+=") || is_element)
}
