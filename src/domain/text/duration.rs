//! Durations as Go writes them: `300ms`, `.5s`, `1h30m`.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct GoDuration(pub Duration);

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum DurationError {
    #[error("the duration {0:?} is negative")]
    Negative(String),
    #[error("{0:?} is not a duration such as 300ms, 1.5s or 1h30m (units: ns, us, ms, s, m, h)")]
    Malformed(String),
}

/// Each unit with its length in nanoseconds. Printing takes the first that fits.
const UNITS: [(&str, u128); 8] = [
    ("h", 3_600_000_000_000),
    ("m", 60_000_000_000),
    ("s", 1_000_000_000),
    ("ms", 1_000_000),
    ("us", 1_000),
    ("ns", 1),
    ("µs", 1_000),
    ("μs", 1_000),
];

fn nanoseconds(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix('+').unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
    let mut total = 0u128;
    loop {
        let number_end = rest.find(|letter| !is_numeric(letter))?;
        let (number, tail) = rest.split_at(number_end);
        let unit_end = tail.find(is_numeric).unwrap_or(tail.len());
        let (unit, tail) = tail.split_at(unit_end);
        total = total.checked_add(term_nanoseconds(number, unit)?)?;
        if tail.is_empty() {
            return total.try_into().ok();
        }
        rest = tail;
    }
}

/// The length of one term, such as `1.5` of `h`.
fn term_nanoseconds(number: &str, unit: &str) -> Option<u128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if (whole.is_empty() && fraction.is_empty()) || fraction.contains('.') {
        return None;
    }
    let (_, scale) = UNITS.iter().find(|(name, _)| *name == unit)?;
    // Further digits are far below a nanosecond, and would only overflow.
    let fraction = &fraction[..fraction.len().min(18)];
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    Some(digits.checked_mul(*scale)? / 10u128.pow(fraction.len() as u32))
}

impl FromStr for GoDuration {
    type Err = DurationError;

    fn from_str(text: &str) -> Result<Self, DurationError> {
        match nanoseconds(text) {
            Some(nanos) => Ok(Self(Duration::from_nanos(nanos.unsigned_abs()))),
            None if text.starts_with('-') => Err(DurationError::Negative(text.into())),
            None => Err(DurationError::Malformed(text.into())),
        }
    }
}

impl fmt::Display for GoDuration {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let nanos = self.0.as_nanos();
        for (unit, scale) in UNITS {
            if nanos > 0 && nanos.is_multiple_of(scale) {
                return write!(out, "{}{unit}", nanos / scale);
            }
        }
        out.write_str("0s")
    }
}

impl TryFrom<String> for GoDuration {
    type Error = DurationError;

    fn try_from(text: String) -> Result<Self, DurationError> {
        text.parse()
    }
}

impl From<GoDuration> for String {
    fn from(duration: GoDuration) -> Self {
        duration.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn go_spellings_parse_and_print() {
        for (text, shown) in [
            ("0", "0s"),
            (".5s", "500ms"),
            ("1h30m", "90m"),
            ("+1.s", "1s"),
            ("3µs", "3us"),
        ] {
            assert_eq!(text.parse::<GoDuration>().unwrap().to_string(), shown);
        }
    }

    #[test]
    fn other_spellings_are_refused() {
        for text in [
            "",
            "5",
            "1d",
            "s",
            ".s",
            "1..2s",
            "1 s",
            "-1s",
            "1s2",
            "9999999999h",
        ] {
            assert!(text.parse::<GoDuration>().is_err(), "{text}");
        }
    }
}
