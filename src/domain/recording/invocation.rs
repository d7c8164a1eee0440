//! Writes the `run` and `expect` that make a recording a test.

use std::collections::BTreeMap;
use std::io;

use super::framing::Framing;
use super::generalise::Generaliser;
use super::spelling::Spelling;
use crate::domain::redaction::{CallTexts, Redactor};
use crate::domain::scenario::{ExitCode, Expect, FileCheck, FileCriterion, Run};
use crate::domain::system::{KeptStream, Streams};
use crate::domain::text::Bytes;

/// A longer stream is nothing that a person would review.
const LARGEST_INLINE_STREAM: usize = 1 << 20;

/// The command of a recording, and how it went.
pub struct Invocation {
    /// Its `command` is as it was typed, and its `stdin` is not filled in.
    pub run: Run,
    pub exit: i32,
    pub streams: Streams,
    pub expects_output: bool,
    /// The content of the files that `expect` is to check, by their paths as it writes them.
    pub files: BTreeMap<Bytes, Bytes>,
}

impl Invocation {
    pub fn learn_secrets(&self, redactor: &mut Redactor) -> io::Result<()> {
        let Streams {
            stdin,
            stdout,
            stderr,
        } = &self.streams;
        redactor.learn_call(&CallTexts {
            argv: &self.run.command,
            stdin: fitting(stdin).unwrap_or_default(),
            stdout: b"",
        });
        for stream in [stdin, stdout, stderr].into_iter().filter_map(fitting) {
            redactor.learn(stream)?;
        }
        for content in self.files.values() {
            redactor.learn(&content[..])?;
        }
        Ok(())
    }

    /// This must come after the steps, since the output may hold what they bind.
    pub fn write(
        &self,
        generaliser: &mut Generaliser,
        redactor: &Redactor,
        warnings: &mut Vec<String>,
    ) -> (Run, Expect) {
        let mut kept = |name: &str, stream| {
            let text = fitting(stream);
            if text.is_none() {
                warnings.push(format!(
                    "the command's {name} is larger than 1 MiB, so the test leaves it out"
                ));
            }
            text
        };
        let mut run = self.run.clone();
        for word in &mut run.command {
            *word = generaliser.given_text(word, &redactor.find(word));
        }
        if let Some(stdin) = kept("stdin", &self.streams.stdin) {
            if Framing::of(stdin).protocol().is_some() {
                generaliser.spelling = Spelling::Uris;
            }
            run.stdin = generaliser.given_text(stdin, &redactor.find(stdin));
            generaliser.spelling = Spelling::Plain;
        }
        let mut expect = Expect {
            exit: ExitCode::recorded(self.exit),
            ..Expect::default()
        };
        if self.expects_output {
            generaliser.begin_block();
            generaliser.leaves_times_untied = true;
            let mut pattern =
                |text: &[u8]| -> Bytes { generaliser.pattern(text, &redactor.find(text)) };
            expect.stdout = kept("stdout", &self.streams.stdout).map(&mut pattern);
            expect.stderr = kept("stderr", &self.streams.stderr).map(&mut pattern);
            for (path, content) in &self.files {
                if content.len() <= LARGEST_INLINE_STREAM {
                    let check = FileCheck::Content(pattern(content));
                    expect.files.push(FileCriterion {
                        path: path.clone(),
                        check,
                    });
                }
            }
        }
        (run, expect)
    }
}

fn fitting(stream: &KeptStream) -> Option<&[u8]> {
    (stream.bytes.len() <= LARGEST_INLINE_STREAM).then_some(&stream.bytes)
}
