//! Tells generated letters from words, by the pairs of letters that English has.

/// For each letter from a to z, the letters that often follow it.
const FOLLOWERS: [&[u8]; 26] = [
    b"bcdfgiklmnprstuvwxyz",
    b"aeijlorsuy",
    b"acehiklorstuy",
    b"adegilorsuy",
    b"abcdefgilmnpqrstvwxy",
    b"aefilortuy",
    b"aeghilnorsu",
    b"aeiortuy",
    b"abcdefgklmnoprstvxz",
    b"aeosu",
    b"aeisu",
    b"adefilopstuvy",
    b"abeilmopsu",
    b"acdefgiklnopstuvy",
    b"abcdfgijklmnoprstuvwxy",
    b"adehiloprstuy",
    b"u",
    b"abcdefgiklmnorstuvy",
    b"acehiklmopstuwy",
    b"acehiloprstuwy",
    b"abcdefgilmnprstx",
    b"aeio",
    b"aehinors",
    b"ceipt",
    b"elmnopst",
    b"aeio",
];
const SHORTEST_WORD: usize = 3;
/// A compound word may have one rare pair in this many letters.
const LETTERS_FOR_A_RARE_PAIR: usize = 7;
const LEAST_NOISE: usize = 11;

fn is_word(letters: &[u8]) -> bool {
    let is_rare = |pair: &&[u8]| {
        let first = usize::from(pair[0].to_ascii_lowercase() - b'a');
        !FOLLOWERS[first].contains(&pair[1].to_ascii_lowercase())
    };
    letters.len() >= SHORTEST_WORD
        && letters.iter().any(|it| b"aeiouyAEIOUY".contains(it))
        && letters.windows(2).filter(is_rare).count() <= letters.len() / LETTERS_FOR_A_RARE_PAIR
}

/// How many of these letters and digits belong to words such as `lower`, `Capital` or `UPPER`.
fn letters_in_words(part: &[u8]) -> usize {
    let count_from = |start: usize, test: fn(&u8) -> bool| {
        part[start..].iter().take_while(|it| test(it)).count()
    };
    let (mut at, mut total) = (0, 0);
    while at < part.len() {
        let capitals = count_from(at, u8::is_ascii_uppercase);
        let small = count_from(at + capitals, u8::is_ascii_lowercase);
        let length = match (capitals, small) {
            (0 | 1, _) | (_, 0) => capitals + small,
            // The last capital begins the next word.
            _ => capitals - 1,
        };
        let is_short_acronym = capitals > 1 && length == SHORTEST_WORD;
        if !is_short_acronym && is_word(&part[at..at + length]) {
            total += length;
        }
        at += length.max(1);
    }
    total
}

pub fn has_both_cases(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_uppercase) && text.iter().any(u8::is_ascii_lowercase)
}

/// Whether the parts of a text that have both cases are mostly not words.
pub fn is_noise(text: &[u8]) -> bool {
    let (mut length, mut noise, mut capitals, mut small) = (0, 0, 0, 0);
    let parts = text.split(|byte| !byte.is_ascii_alphanumeric());
    for part in parts.filter(|part| has_both_cases(part)) {
        length += part.len();
        noise += part.len() - letters_in_words(part);
        capitals += part.iter().filter(|it| it.is_ascii_uppercase()).count();
        small += part.iter().filter(|it| it.is_ascii_lowercase()).count();
    }
    noise >= LEAST_NOISE && 2 * noise > length && capitals.min(small) >= 2
}

/// Whether all the letters of a text belong to words.
pub fn is_all_words(text: &[u8]) -> bool {
    letters_in_words(text) == text.iter().filter(|it| it.is_ascii_alphabetic()).count()
}
