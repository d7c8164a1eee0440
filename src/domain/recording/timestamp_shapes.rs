//! The regex that stands for a timestamp.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

const EPOCH_DIGITS: usize = 10;

/// The zone of a timestamp, which another machine may write with the other sign, or as a name.
static ZONE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let after_time = r"(?::\d\d|[T_-]\d{6}|\d\d[.,]\d{3,9}) ?(?:[AP]M )?";
    Regex::new(&format!(
        r"(?-u){after_time}([+-]\d\d:?\d\d|[+-]\d\d|[A-Z]{{3,5}})(?: \d{{4}})?$"
    ))
    .ok()
});

/// A regex for the timestamps of the same format.
pub fn shape(timestamp: &[u8]) -> String {
    // A number of seconds is printed without its trailing zeros, so its length varies.
    if let Some((seconds, fraction)) = timestamp.split_once_str(".")
        && seconds.len() == EPOCH_DIGITS
        && seconds.iter().all(u8::is_ascii_digit)
        && fraction.iter().all(u8::is_ascii_digit)
    {
        return format!(r"\d{{{EPOCH_DIGITS}}}\.\d+");
    }
    let has_names = timestamp.iter().any(u8::is_ascii_lowercase);
    let zone = ZONE.as_ref().and_then(|zone| zone.captures(timestamp));
    let Some(zone) = zone.and_then(|groups| groups.get(1)) else {
        return shape_of_runs(timestamp, has_names);
    };
    let (before, after) = (&timestamp[..zone.start()], &timestamp[zone.end()..]);
    let any_zone = if !after.is_empty() {
        r"[A-Za-z+-][A-Za-z\d]+"
    } else if zone.as_bytes().contains(&b':') {
        r"[+-]\d\d:\d\d"
    } else {
        r"[+-]\d{4}"
    };
    [
        &shape_of_runs(before, has_names),
        any_zone,
        &shape_of_runs(after, has_names),
    ]
    .concat()
}

fn shape_of_runs(timestamp: &[u8], has_names: bool) -> String {
    let runs = timestamp.chunk_by(|a, b| match a {
        b'0'..=b'9' => b.is_ascii_digit(),
        b'A'..=b'Z' | b'a'..=b'z' => has_names && b.is_ascii_alphabetic(),
        b' ' => *b == b' ',
        _ => false,
    });
    let pieces = runs.map(|run| match run[0] {
        b'0'..=b'9' if has_names => r"\d+".into(),
        b'0'..=b'9' => format!(r"\d{{{}}}", run.len()),
        b' ' if has_names => " +".into(),
        b'-' => "-".into(),
        letter if has_names && letter.is_ascii_alphabetic() => "[A-Za-z]+".into(),
        other => regex::escape(&char::from(other).to_string()),
    });
    pieces.collect()
}
