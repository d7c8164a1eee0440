//! Finds the flags of a step among the arguments of a call, however they are spelt.

use bstr::ByteSlice;

use crate::domain::scenario::Flag;
use crate::domain::text::Bytes;

/// One argument with the values that belong to it, or one letter of a bundle.
pub struct Word {
    /// This is the name of a flag that the step knows, if the word is one.
    pub flag: Option<String>,
    pub values: Vec<Bytes>,
    /// The arguments that stand for it in `argv`, if no entry of `flags` takes it.
    pub spelling: Vec<Bytes>,
}

impl Word {
    fn plain(argument: &Bytes) -> Self {
        Self {
            flag: None,
            values: Vec::new(),
            spelling: vec![argument.clone()],
        }
    }

    pub fn is_use_of(&self, flag: &Flag) -> bool {
        self.flag
            .as_ref()
            .is_some_and(|name| flag.names.contains(name))
    }
}

pub fn split_into_words(flags: &[Flag], argv: &[Bytes]) -> Vec<Word> {
    let mut words = Vec::new();
    let mut rest = argv;
    while let Some((argument, following)) = rest.split_first() {
        if **argument == *b"--" {
            break;
        }
        match flags_in(flags, argument, following) {
            Some((found, taken)) => {
                words.extend(found);
                rest = &following[taken..];
            }
            None => {
                words.push(Word::plain(argument));
                rest = following;
            }
        }
    }
    words.extend(rest.iter().map(Word::plain));
    words
}

/// How many values the flag of this name takes, if the step knows it.
fn arity(flags: &[Flag], name: &[u8]) -> Option<usize> {
    let has_name = |flag: &&Flag| flag.names.iter().any(|known| known.as_bytes() == name);
    Some(flags.iter().find(has_name)?.values.len())
}

/// The flags that one argument holds, and how many of the following arguments are their values.
fn flags_in(flags: &[Flag], argument: &Bytes, following: &[Bytes]) -> Option<(Vec<Word>, usize)> {
    let (name, attached) = match argument.split_once_str("=") {
        Some((name, value)) => (name, Some(value)),
        None => (&**argument, None),
    };
    if let Some(count) = arity(flags, name) {
        let (word, taken) = with_values(name, count, attached, argument.clone(), following)?;
        return Some((vec![word], taken));
    }
    bundle(flags, argument.strip_prefix(b"-")?, following)
}

/// Reads `-sf`, `-nweb` and `-sn web`. Every letter must be known, up to the first that takes a value.
fn bundle(flags: &[Flag], letters: &[u8], following: &[Bytes]) -> Option<(Vec<Word>, usize)> {
    let mut words = Vec::new();
    for (index, &letter) in letters.iter().enumerate() {
        let name = [b'-', letter];
        let count = arity(flags, &name)?;
        let tail = &letters[index + 1..];
        let attached = Some(tail).filter(|tail| count > 0 && !tail.is_empty());
        let spelling = Bytes([&name, attached.unwrap_or_default()].concat());
        let (word, taken) = with_values(&name, count, attached, spelling, following)?;
        words.push(word);
        if count > 0 {
            return Some((words, taken));
        }
    }
    (!words.is_empty()).then_some((words, 0))
}

fn with_values(
    name: &[u8],
    count: usize,
    attached: Option<&[u8]>,
    spelling: Bytes,
    following: &[Bytes],
) -> Option<(Word, usize)> {
    let mut values = Vec::from_iter(attached.map(Bytes::from));
    let separate = following.get(..count.checked_sub(values.len())?)?;
    values.extend_from_slice(separate);
    let word = Word {
        flag: Some(name.to_str_lossy().into_owned()),
        values,
        spelling: [&[spelling], separate].concat(),
    };
    Some((word, separate.len()))
}
