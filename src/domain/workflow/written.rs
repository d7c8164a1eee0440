//! Reads the files that a step writes for later ones, as GitHub's runner does.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use crate::domain::system::JobFile;
use crate::domain::text::Bytes;

/// The error completes a sentence about the file.
pub fn read_written(file: JobFile, text: &[u8]) -> Result<BTreeMap<String, Bytes>, String> {
    if file != JobFile::Path {
        return read_named(text);
    }
    let folders = bstr::join("\n", text.lines().filter(|line| !line.is_empty()));
    let value = (!folders.is_empty()).then(|| (String::new(), Bytes(folders)));
    Ok(value.into_iter().collect())
}

/// A later value replaces an earlier one.
fn read_named(text: &[u8]) -> Result<BTreeMap<String, Bytes>, String> {
    let text = if cfg!(windows) {
        text.replace("\r\n", "\n")
    } else {
        text.into()
    };
    let mut values = BTreeMap::new();
    let mut lines = (1..).zip(text.split_str("\n"));
    while let Some((number, line)) = lines.next() {
        let block = line
            .split_once_str("<<")
            .filter(|(name, _)| !name.contains(&b'='));
        let (name, value) = match (block, line.split_once_str("=")) {
            _ if line.is_empty() => continue,
            (Some((name @ [_, ..], delimiter @ [_, ..])), _) => {
                let mut inside = Vec::new();
                loop {
                    match lines.next() {
                        Some((_, next)) if next == delimiter => break,
                        Some((_, next)) => inside.push(next),
                        None => {
                            return Err(format!(
                                "has no end to the value that begins on its line {number}"
                            ));
                        }
                    }
                }
                (name, bstr::join("\n", inside))
            }
            (None, Some((name, value))) => (name, value.into()),
            _ => {
                return Err(format!(
                    "has neither NAME=VALUE nor NAME<<END on its line {number}"
                ));
            }
        };
        values.insert(name.to_str_lossy().into(), Bytes(value));
    }
    Ok(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_sign_on_a_line_decides_its_syntax() {
        let values = read_named(b"a=0\n\na=1<<2\nb<<=\nx=1\n\n=\nc<<E\nE").unwrap();
        let expected = [("a", "1<<2"), ("b", "x=1\n"), ("c", "")];
        assert_eq!(
            values,
            expected
                .map(|(name, value)| (name.into(), value.into()))
                .into()
        );
    }

    #[test]
    fn what_the_runner_refuses_is_an_error() {
        for text in ["a=1\nsecond line", "a<<E\nx\n E", "<<E\nE", "a<<"] {
            assert!(read_named(text.as_bytes()).is_err(), "{text}");
        }
    }
}
