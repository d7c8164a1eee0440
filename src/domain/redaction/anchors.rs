//! Finds, in one pass, the places where a detector has something to look at.
//!
//! Every intercepted call searches its arguments, and building an automaton would take longer
//! than the whole call. So the tables are made at compile time.

use super::credentials::TOKENS;

/// What may begin at a place.
#[derive(Clone, Copy)]
pub enum Anchor {
    /// The token with this index in [`TOKENS`].
    Token(usize),
    Mark(Mark),
    /// A long run of base64 digits.
    Base64,
}

#[derive(Clone, Copy)]
pub enum Mark {
    /// A part of a name that may label a secret.
    Label,
    /// A sign of a document whose structure says what is secret.
    Document,
    Bearer,
    WebToken,
    PrivateKey,
    Url,
    AwsKey,
    AzureKey,
    TerraformToken,
    IdentifiedBy,
    DatabaseAddress,
}

/// The words are in lower case, and are found in any case.
const MARKS: &[(Mark, &[&str])] = &[
    (Mark::Label, &["pass"]),
    (Mark::Label, &["pwd"]),
    (Mark::Label, &["secret"]),
    (Mark::Label, &["token"]),
    (Mark::Label, &["key"]),
    (Mark::Label, &["auth"]),
    (Mark::Label, &["credential"]),
    (Mark::Label, &["cookie"]),
    (Mark::Label, &["sig=", "signature="]),
    (
        Mark::Document,
        &["sensitive\"", "sensitive\\", "sensitive:"],
    ),
    (Mark::Document, &["sensitive_values", "securestring"]),
    (Mark::Document, &["lease_duration"]),
    (Mark::Document, &["= data ="]),
    (Mark::Bearer, &["bearer "]),
    (Mark::WebToken, &["eyj"]),
    (Mark::PrivateKey, &["begin "]),
    (Mark::Url, &["://"]),
    (Mark::AwsKey, &["akia", "asia", "abia"]),
    (Mark::AwsKey, &["acca"]),
    (Mark::AzureKey, &["jqqj99"]),
    (Mark::AzureKey, &["+ast"]),
    (Mark::TerraformToken, &[".atlasv1."]),
    (Mark::IdentifiedBy, &["y '"]),
    (Mark::DatabaseAddress, &["@tcp("]),
];

const SHORTEST_BASE64: u64 = 20;

/// For one byte, a bit for each anchor that can have it in its first, second and third place.
#[derive(Clone, Copy)]
struct Row {
    places: [u64; 3],
    /// It has every bit set if the byte is a base64 digit.
    base64: u64,
}

static ROWS: [Row; 256] = rows();

const fn rows() -> [Row; 256] {
    let mut rows = [Row {
        places: [0; 3],
        base64: 0,
    }; 256];
    let mut byte = 0;
    while byte < rows.len() {
        if super::base64_text::is_digit(byte as u8) {
            rows[byte].base64 = u64::MAX;
        }
        byte += 1;
    }
    let mut bit = 0;
    while bit < TOKENS.len() + MARKS.len() {
        if bit < TOKENS.len() {
            enter(&mut rows, bit, TOKENS[bit].prefixes, false);
        } else {
            enter(&mut rows, bit, MARKS[bit - TOKENS.len()].1, true);
        }
        bit += 1;
    }
    rows
}

const fn enter(rows: &mut [Row; 256], bit: usize, words: &[&str], any_case: bool) {
    let mut index = 0;
    while index < words.len() * 3 {
        let place = index % 3;
        let byte = words[index / 3].as_bytes()[place];
        rows[byte as usize].places[place] |= 1 << bit;
        if any_case {
            rows[byte.to_ascii_uppercase() as usize].places[place] |= 1 << bit;
        }
        index += 1;
    }
}

/// Visits each anchor with the offset at which it begins.
pub fn scan(text: &[u8], visit: &mut dyn FnMut(Anchor, usize)) {
    let (mut after_one, mut after_two, mut digits) = (0, 0, 0);
    for (at, &byte) in text.iter().enumerate() {
        let row = &ROWS[usize::from(byte)];
        let after_three = after_two & row.places[2];
        after_two = after_one & row.places[1];
        after_one = row.places[0];
        digits = (digits + 1) & row.base64;
        if after_three != 0 {
            confirm(text, at - 2, after_three, visit);
        }
        if digits == SHORTEST_BASE64 {
            visit(Anchor::Base64, at + 1 - SHORTEST_BASE64 as usize);
        }
    }
}

#[cold]
fn confirm(text: &[u8], at: usize, mut bits: u64, visit: &mut dyn FnMut(Anchor, usize)) {
    let is_here = |word: &&str| {
        let found = text.get(at..at + word.len());
        found.is_some_and(|found| found.eq_ignore_ascii_case(word.as_bytes()))
    };
    while bits != 0 {
        let bit = bits.trailing_zeros() as usize;
        bits &= bits - 1;
        if bit < TOKENS.len() {
            visit(Anchor::Token(bit), at);
            continue;
        }
        let (mark, words) = MARKS[bit - TOKENS.len()];
        if words.iter().any(is_here) {
            visit(Anchor::Mark(mark), at);
        }
    }
}
