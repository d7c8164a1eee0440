//! Finds timestamps that fall inside a run, and gives the regex that stands for each.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use jiff::civil::Date;
use regex::bytes::{Captures, Regex};

use crate::domain::recording::observed::call::RunFacts;
use crate::domain::text::stands_apart;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const MONTHS: &str = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec";

static FORMATS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let clock = r"(?<hour>\d\d):(?<minute>\d\d):(?<second>\d\d)";
    let day = r"(?<day>\d\d?)";
    let month = format!("(?<name>{MONTHS})");
    let year = r"(?<year>\d{4})";
    let weekday = "[A-Z][a-z]{2}";
    let formats = [
        r"(?<epoch>\d{10})(?<fraction>\d{9}|\d{6}|\d{3}|\.\d+)?".to_owned(),
        // This covers ISO 8601, and the spellings of it that suit file names and tags.
        concat!(
            r"(?<year>2\d{3})[-./_]?(?<month>[01]\d)[-./_]?(?<day>[0-3]\d)",
            r"(?:[-T_. ]?(?<hour>[0-2]\d)[-:._]?(?<minute>[0-5]\d)",
            r"(?:[-:._]?(?<second>[0-5]\d)(?<fraction>[.,]\d{3,9})?)?",
            r"(?<zone>[+-]\d\d:[0-5]\d|\+\d{4}|-(?:0\d|1[0-2])[03]0\b)?)?"
        )
        .to_owned(),
        // Mail and HTTP write this form, and `date` the next.
        format!(r"{weekday}, {day} {month} {year} {clock}(?: (?<zone>[+-]\d{{4}}))?"),
        format!(
            r"{weekday} {month}  ?{day} {clock} (?:[AP]M )?(?:[A-Z]{{3,5}}|[+-]\d{{2,4}}) {year}"
        ),
    ];
    formats
        .iter()
        .filter_map(|format| Regex::new(&format!("(?-u){format}")).ok())
        .collect()
});

static TIME_OF_DAY: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?-u)(?<hour>[0-2]\d):(?<minute>[0-5]\d):(?<second>[0-5]\d)").ok()
});

pub struct Timestamp {
    pub span: Range<usize>,
    /// It is finer than a second, so two clocks will not give it by chance.
    pub precise: bool,
}

/// A value of `TZ` in which the day, the hour and the minute differ from those at this offset.
pub fn far_zone(utc_offset: i64) -> String {
    let distance = DAY - 30 * MINUTE;
    // POSIX counts hours to the west.
    let (sign, seconds) = if utc_offset > 0 {
        ('+', distance - utc_offset)
    } else {
        ('-', distance + utc_offset)
    };
    format!("FAR{sign}{}:{:02}", seconds / HOUR, seconds % HOUR / MINUTE)
}

pub fn find(text: &[u8], run: &RunFacts) -> Vec<Timestamp> {
    let mut found = times_of_day(text, run);
    // Every format with a date has four digits in a row, and most texts are spared the regexes.
    let is_digits = |window: &[u8]| window.iter().all(u8::is_ascii_digit);
    if !text.windows(4).any(is_digits) {
        return found;
    }
    for format in FORMATS.iter() {
        for groups in format.captures_iter(text) {
            if let Some(timestamp) = Fields(groups).timestamp(text, run) {
                found.push(timestamp);
            }
        }
    }
    // A whole timestamp comes before the time of day in it.
    found.sort_by_key(|stamp| stamp.span.start);
    found
}

/// The times without a date that the clock showed during the run, in UTC or in the local zone.
fn times_of_day(text: &[u8], run: &RunFacts) -> Vec<Timestamp> {
    let began = run.began.as_secs() as i64;
    let lasted = run.ended.as_secs() as i64 - began;
    let mut found = Vec::new();
    for groups in TIME_OF_DAY
        .iter()
        .flat_map(|format| format.captures_iter(text))
    {
        let span = groups.get_match().range();
        let fields = Fields(groups);
        let part = |name| fields.number(name).unwrap_or(0);
        let time = part("hour") * HOUR + part("minute") * MINUTE + part("second");
        let is_in_run = |zone: i64| (time - zone - began).rem_euclid(DAY) <= lasted;
        // After a date, a time is that of another day.
        let follows_date = matches!(text[..span.start], [.., b'0'..=b'9', b' ' | b'_' | b'-']);
        if (is_in_run(0) || is_in_run(run.utc_offset))
            && !follows_date
            && stands_apart(text, &span, u8::is_ascii_alphanumeric)
        {
            found.push(Timestamp {
                span,
                precise: false,
            });
        }
    }
    found
}

/// The stretch of time that a text stands for, in seconds from the epoch if its zone is UTC.
struct Period {
    start: i64,
    length: i64,
}

impl Period {
    fn overlaps(&self, run: &RunFacts, utc_offset: i64) -> bool {
        let start = self.start - utc_offset;
        start <= run.ended.as_secs() as i64 && start + self.length > run.began.as_secs() as i64
    }
}

/// The named groups of a match of one of the formats.
struct Fields<'a>(Captures<'a>);

impl Fields<'_> {
    fn timestamp(&self, text: &[u8], run: &RunFacts) -> Option<Timestamp> {
        let whole = self.0.get_match().range();
        if stands_apart(text, &whole, u8::is_ascii_digit) && self.moment_is_in(run) {
            let precise = self.0.name("fraction").is_some();
            return Some(Timestamp {
                span: whole,
                precise,
            });
        }
        // What follows a date in digits may only look like a time of day.
        let (Some(_), Some(day)) = (self.0.name("month"), self.0.name("day")) else {
            return None;
        };
        let span = whole.start..day.end();
        let is_other_moment = matches!(text.get(span.end), Some(b'T' | b' '));
        if is_other_moment || !stands_apart(text, &span, u8::is_ascii_digit) {
            return None;
        }
        let day = Period {
            start: self.midnight()?,
            length: DAY,
        };
        if !self.overlaps_in_any_zone(&day, run) {
            return None;
        }
        Some(Timestamp {
            span,
            precise: false,
        })
    }

    fn moment_is_in(&self, run: &RunFacts) -> bool {
        if let Some(start) = self.number("epoch") {
            return Period { start, length: 1 }.overlaps(run, 0);
        }
        self.moment()
            .is_some_and(|moment| self.overlaps_in_any_zone(&moment, run))
    }

    /// A text may be in UTC, in local time, or in the zone that it names.
    fn overlaps_in_any_zone(&self, period: &Period, run: &RunFacts) -> bool {
        period.overlaps(run, 0)
            || period.overlaps(run, run.utc_offset)
            || self.zone().is_some_and(|zone| period.overlaps(run, zone))
    }

    /// The second, minute or day that the fields give, whichever is the finest.
    fn moment(&self) -> Option<Period> {
        let mut hour = self.number("hour").unwrap_or(0);
        let minute = self.number("minute");
        let second = self.number("second");
        let length = match (minute, second) {
            (_, Some(_)) => 1,
            (Some(_), None) => MINUTE,
            (None, None) => DAY,
        };
        let minute = minute.unwrap_or(0);
        let second = second.unwrap_or(0);
        if hour >= 24 || minute >= 60 || second >= 60 {
            return None;
        }
        if hour < 12 && self.0.get_match().as_bytes().contains_str(" PM") {
            hour += 12;
        }
        let start = self.midnight()? + hour * HOUR + minute * MINUTE + second;
        Some(Period { start, length })
    }

    fn midnight(&self) -> Option<i64> {
        let month = match self.number("month") {
            Some(number) => i8::try_from(number).ok()?,
            // Each name takes four characters of the list, with its bar.
            None => (MONTHS.find(self.text("name")?)? / 4 + 1) as i8,
        };
        let year = i16::try_from(self.number("year")?).ok()?;
        let day = i8::try_from(self.number("day")?).ok()?;
        let date = Date::new(year, month, day).ok()?;
        Some(date.duration_since(Date::new(1970, 1, 1).ok()?).as_secs())
    }

    /// The zone in seconds east of UTC.
    fn zone(&self) -> Option<i64> {
        let digits: i64 = self.text("zone")?.replace(':', "").parse().ok()?;
        Some(digits / 100 * HOUR + digits % 100 * MINUTE)
    }

    fn text(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.0.name(name)?.as_bytes()).ok()
    }

    fn number(&self, name: &str) -> Option<i64> {
        self.text(name)?.parse().ok()
    }
}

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

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::domain::text::go_regex::compile_anchored;

    fn found(text: &str) -> Option<&str> {
        // 2001-09-09T01:46:40Z, for ten seconds, two hours east.
        let began = Duration::from_secs(1_000_000_000);
        let run = RunFacts {
            began,
            ended: began + Duration::from_secs(10),
            utc_offset: 7200,
            ..RunFacts::default()
        };
        find(text.as_bytes(), &run)
            .first()
            .map(|stamp| &text[stamp.span.clone()])
    }

    #[test]
    fn stamps_inside_the_run_are_found_and_fit_their_shape() {
        for stamp in [
            "1000000003",
            "1000000003123",
            "2001-09-09T01:46:41",
            "2001-09-08T20:46:41-05:00",
            "20010909-034642",
            "20010909014641",
            "2001.09.09",
            "200109090146",
            "Sun, 09 Sep 2001 01:46:44 +0000",
            "Sun Sep  9 01:46:44 UTC 2001",
        ] {
            assert_eq!(found(&format!("v{stamp}.tgz")), Some(stamp));
            assert!(
                compile_anchored(&shape(stamp.as_bytes()))
                    .unwrap()
                    .is_match(stamp.as_bytes()),
                "{stamp}"
            );
        }
    }

    #[test]
    fn a_fraction_of_epoch_seconds_takes_any_number_of_digits() {
        let regex = compile_anchored(&shape(b"1000000003.1234567")).unwrap();
        assert!(regex.is_match(b"1000000004.5"));
        assert!(regex.is_match(b"1000000004.123456789"));
        assert!(!regex.is_match(b"1000000004."));
        assert_eq!(shape(b"20010909.014641"), r"\d{8}\.\d{6}");
    }

    #[test]
    fn a_stamp_fits_the_same_format_in_any_zone() {
        for (recorded, elsewhere) in [
            (
                "Sun Sep  9 01:46:44 UTC 2001",
                "Sun Sep  9 09:46:44 +08 2001",
            ),
            (
                "Sun Sep  9 03:46:44 +02 2001",
                "Sat Sep  8 21:46:44 EDT 2001",
            ),
            ("2001-09-08T20:46:41-05:00", "2001-09-09T07:16:41+05:30"),
            ("2001-09-08T22:46:41-0300", "2001-09-09T01:46:41+0000"),
            (
                "Sat, 08 Sep 2001 22:46:44 -0300",
                "Sun, 09 Sep 2001 01:46:44 +0000",
            ),
        ] {
            assert_eq!(found(recorded), Some(recorded));
            let regex = compile_anchored(&shape(recorded.as_bytes())).unwrap();
            assert!(regex.is_match(elsewhere.as_bytes()), "{regex}");
        }
        assert_eq!(shape(b"20010909-0146"), r"\d{8}-\d{4}");
    }

    #[test]
    fn a_time_of_day_inside_the_run_is_found_without_a_date() {
        assert_eq!(found("[03:46:44] done"), Some("03:46:44"));
        assert_eq!(found("[01:46:51] done"), None);
        assert_eq!(found("1999-01-01 01:46:44"), None);
    }

    #[test]
    fn other_numbers_are_constants() {
        for text in [
            "1000000011",
            "91000000003",
            "2001-09-07",
            "2001-09-09T12:00:00Z",
            "2001-13-09",
        ] {
            assert_eq!(found(text), None, "{text}");
        }
    }
}
