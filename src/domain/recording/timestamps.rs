//! Finds timestamps that fall inside a run.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use time::{Date, Month, PrimitiveDateTime, Time};

use super::call::RunFacts;
use crate::domain::text::stands_apart;

const MONTHS: &str = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec";

static FORMATS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let clock = r"(?<h>\d\d):(?<mi>\d\d):(?<s>\d\d)";
    let formats = [
        r"(?<epoch>\d{10})(?<fraction>\d{9}|\d{6}|\d{3}|\.\d+)?".to_owned(),
        // ISO 8601, and the spellings of it that suit file names and tags.
        concat!(
            r"(?<y>2\d{3})[-./_]?(?<mo>[01]\d)[-./_]?(?<d>[0-3]\d)",
            r"(?:[-T_. ]?(?<h>[0-2]\d)[-:._]?(?<mi>[0-5]\d)(?:[-:._]?(?<s>[0-5]\d)(?<fraction>[.,]\d{3,9})?)?",
            r"(?<zone>[+-]\d\d:[0-5]\d|\+\d{4})?)?"
        )
        .to_owned(),
        format!(r"[A-Z][a-z]{{2}}, (?<d>\d\d?) (?<name>{MONTHS}) (?<y>\d{{4}}) {clock}(?: (?<zone>[+-]\d{{4}}))?"),
        format!(r"[A-Z][a-z]{{2}} (?<name>{MONTHS})  ?(?<d>\d\d?) {clock} (?:[AP]M )?[A-Z]{{3,5}} (?<y>\d{{4}})"),
    ];
    formats
        .iter()
        .filter_map(|format| Regex::new(&format!("(?-u){format}")).ok())
        .collect()
});

pub struct Timestamp {
    pub span: Range<usize>,
    /// Finer than a second, so two clocks will not give it by chance.
    pub precise: bool,
}

pub fn find(text: &[u8], run: &RunFacts) -> Vec<Timestamp> {
    let mut found = Vec::new();
    // Every format has four digits in a row, and most texts are spared the regexes.
    if !text
        .windows(4)
        .any(|window| window.iter().all(u8::is_ascii_digit))
    {
        return found;
    }
    for fields in FORMATS.iter().flat_map(|format| format.captures_iter(text)) {
        let whole = fields.get_match().range();
        let date = fields
            .name("mo")
            .and(fields.name("d"))
            .map(|day| whole.start..day.end());
        // What follows a date may only look like a time of day.
        let readings = [Some((whole, true)), date.map(|date| (date, false))];
        let inside = readings.into_iter().flatten().find(|(span, with_clock)| {
            let alone = stands_apart(text, span, u8::is_ascii_digit);
            let is_other_moment =
                !with_clock && text.get(span.end).is_some_and(|next| b"T ".contains(next));
            alone && !is_other_moment && falls_inside(&fields, *with_clock, run).unwrap_or(false)
        });
        found.extend(inside.map(|(span, with_clock)| Timestamp {
            span,
            precise: with_clock && fields.name("fraction").is_some(),
        }));
    }
    found
}

fn falls_inside(fields: &Captures, with_clock: bool, run: &RunFacts) -> Option<bool> {
    let text = |name| str::from_utf8(fields.name(name)?.as_bytes()).ok();
    let number = |name| text(name)?.parse::<i64>().ok();
    let (began, ended) = (run.began.as_secs() as i64, run.ended.as_secs() as i64);
    if let Some(epoch) = number("epoch") {
        return Some((began..=ended).contains(&epoch));
    }
    let month = number("mo").or_else(|| Some(MONTHS.find(text("name")?)? as i64 / 4 + 1))?;
    let date = Date::from_calendar_date(
        number("y")? as i32,
        Month::try_from(month as u8).ok()?,
        number("d")? as u8,
    )
    .ok()?;
    let [hour, minute, second] = ["h", "mi", "s"].map(|name| number(name).filter(|_| with_clock));
    let [h, m, s] = [hour, minute, second].map(|field| field.unwrap_or(0) as u8);
    let shown = PrimitiveDateTime::new(date, Time::from_hms(h, m, s).ok()?)
        .assume_utc()
        .unix_timestamp();
    let resolution = second.map(|_| 1).or(minute.map(|_| 60)).unwrap_or(86_400);
    let zone = text("zone")
        .and_then(|zone| zone.replace(':', "").parse::<i64>().ok())
        .map(|hhmm| hhmm / 100 * 3600 + hhmm % 100 * 60);
    let afternoon = fields
        .get_match()
        .as_bytes()
        .windows(3)
        .any(|window| window == b" PM")
        && h < 12;
    let shown = shown + if afternoon { 43_200 } else { 0 };
    let mut starts = [0, run.utc_offset]
        .into_iter()
        .chain(zone)
        .map(|offset| shown - offset);
    Some(starts.any(|start| start <= ended && start + resolution > began))
}

/// A regex for the timestamps of the same format.
pub fn shape(timestamp: &[u8]) -> String {
    let has_names = timestamp.iter().any(u8::is_ascii_lowercase);
    let runs = timestamp.chunk_by(|a, b| {
        (a.is_ascii_digit() && b.is_ascii_digit())
            || (has_names && a.is_ascii_alphabetic() && b.is_ascii_alphabetic())
            || (*a == b' ' && a == b)
    });
    let pieces = runs.map(|run| match run[0] {
        b'0'..=b'9' if has_names => r"\d+".into(),
        b'0'..=b'9' => format!(r"\d{{{}}}", run.len()),
        b' ' if has_names => " +".into(),
        b'+' => "[+-]".into(),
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
