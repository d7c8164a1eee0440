//! Finds the names of the user and of the machine.

use bstr::ByteSlice;

use crate::domain::recording::observed::value::{Kind, Varying};
use crate::domain::system::{HOST, Places, USER, VariableChanges};
use crate::domain::text::{Bytes, stands_apart};

/// These print the two names whatever the environment says, so a check changes their output.
pub const IDENTITY_PROGRAMS: [&str; 5] = ["hostname", "id", "logname", "uname", "whoami"];
const LONGEST_EVERYDAY_WORD: usize = 8;

pub fn find(text: &[u8], places: &Places) -> Vec<Varying> {
    let mut found = Vec::new();
    for (variable, names) in [(USER, &places.user), (HOST, &places.host)] {
        for name in names {
            let spans = text.find_iter(&**name).map(|at| at..at + name.len());
            let words = spans.filter(|span| stands_apart(text, span, u8::is_ascii_alphanumeric));
            let kind = Kind::Identity(variable);
            found.extend(words.map(|span| Varying {
                span,
                kind: kind.clone(),
            }));
        }
    }
    found
}

/// A name such as `root` or `deploy` may as well be a word of the script.
pub fn is_distinctive(name: &[u8]) -> bool {
    let is_word = name.iter().all(u8::is_ascii_lowercase);
    name != b"localhost" && (name.len() > LONGEST_EVERYDAY_WORD || (!is_word && name.len() > 3))
}

/// Gives a check another user and machine. The result has each name with its alias, the longest first.
pub fn aliases(places: &mut Places, variables: &mut VariableChanges) -> Vec<(Bytes, Bytes)> {
    let mut aliases = Vec::new();
    for (names, alias, holders) in [
        (&mut places.user, "otheruser", &["USER", "LOGNAME"][..]),
        (&mut places.host, "otherhost", &["HOSTNAME"]),
    ] {
        aliases.extend(names.iter().map(|name| (name.clone(), Bytes::from(alias))));
        names.insert(0, alias.into());
        variables.extend(
            holders
                .iter()
                .map(|&name| (name.into(), Some(alias.into()))),
        );
    }
    aliases.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    aliases
}
