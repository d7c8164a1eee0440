//! The time of a recording, as `date` tells it in a replay.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::strtime;
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Serialize};

use crate::domain::text::Bytes;

/// With a clock, this command is no step.
pub const DATE: &str = "date";
/// A step of this command moves the clock on.
pub const SLEEP: &str = "sleep";

const DEFAULT_FORMAT: &str = "%a %b %e %H:%M:%S %Z %Y";
const TIME_FORMAT: &str = "%Y-%m-%dT%H:%M:%S%:z";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    pub time: LocalTime,
    /// The abbreviation that `%Z` prints.
    pub zone: String,
    pub answers: Vec<DateAnswer>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LocalTime {
    /// Seconds since the Unix epoch.
    pub seconds: i64,
    /// Seconds east of UTC.
    pub utc_offset: i32,
}

/// What `date` said to these arguments while recording.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DateAnswer {
    pub args: Vec<Bytes>,
    pub stdout: Bytes,
    pub stderr: Bytes,
    pub exit: u8,
    /// It was given this long after the clock's time.
    pub after: Duration,
}

/// How far the clock of a session has come.
#[derive(Default, Serialize, Deserialize)]
pub struct ClockProgress {
    given: BTreeSet<usize>,
    pub sleeps: usize,
    elapsed: Duration,
    /// The real time when `elapsed` was last brought up to date.
    seen_at: Option<Duration>,
}

impl LocalTime {
    pub fn parse(text: &str) -> Result<Self, String> {
        let parsed = strtime::parse(TIME_FORMAT, text).and_then(|time| time.to_zoned_datetime());
        let time = parsed.map_err(|_| "expected a time such as 2030-01-31T09:00:00+01:00")?;
        Ok(Self {
            seconds: time.timestamp().as_second(),
            utc_offset: time.offset().seconds(),
        })
    }

    pub fn text(self) -> String {
        self.formatted(Duration::ZERO, TIME_FORMAT)
            .unwrap_or_default()
    }

    fn formatted(self, later: Duration, format: &str) -> Option<String> {
        let zone = TimeZone::fixed(Offset::from_seconds(self.utc_offset).ok()?);
        let time = Timestamp::from_second(self.seconds).ok()?;
        strtime::format(
            format,
            &time.checked_add(later).ok()?.to_zoned_datetime(zone),
        )
        .ok()
    }
}

impl ClockProgress {
    /// Real time counts too, so that a script which waits for a deadline gets there.
    pub fn advance(&mut self, now: Duration, slept: Duration) {
        let since = now.saturating_sub(self.seen_at.replace(now).unwrap_or(now));
        self.elapsed = self.elapsed.saturating_add(since).saturating_add(slept);
    }
}

impl Clock {
    /// Gives `None` if only the real `date` can answer.
    pub fn answer(&self, args: &[Bytes], progress: &mut ClockProgress) -> Option<DateAnswer> {
        for (index, answer) in self.answers.iter().enumerate() {
            if answer.args == args && progress.given.insert(index) {
                progress.elapsed = progress.elapsed.max(answer.after);
                return Some(answer.clone());
            }
        }
        let (mut time, mut zone, mut format) = (self.time, self.zone.as_str(), DEFAULT_FORMAT);
        for argument in args {
            match argument.text()? {
                "-u" | "--utc" => (time.utc_offset, zone) = (0, "UTC"),
                other => format = other.strip_prefix('+')?,
            }
        }
        let pieces = format.split("%%").map(|piece| piece.replace("%Z", zone));
        let format = Vec::from_iter(pieces).join("%%");
        Some(DateAnswer {
            stdout: (time.formatted(progress.elapsed, &format)? + "\n").into(),
            ..DateAnswer::default()
        })
    }
}

/// How long `sleep` with these arguments takes.
pub fn sleep_duration(args: &[Bytes]) -> Option<Duration> {
    let mut seconds = 0.0;
    for argument in args {
        let text = argument.text()?;
        let unit = match text.chars().last()? {
            'm' => 60.0,
            'h' => 3600.0,
            'd' => 86400.0,
            _ => 1.0,
        };
        let number: f64 = text.trim_end_matches(['s', 'm', 'h', 'd']).parse().ok()?;
        seconds += number * unit;
    }
    Duration::try_from_secs_f64(seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<Bytes> {
        line.split_whitespace().map(Bytes::from).collect()
    }

    #[test]
    fn recorded_answers_come_first_and_then_the_clock_goes_on_from_them() {
        let clock = Clock {
            time: LocalTime::parse("2030-01-31T23:59:00+01:00").unwrap(),
            zone: "CET".into(),
            answers: vec![DateAnswer {
                args: words("+%T"),
                stdout: "recorded\n".into(),
                after: Duration::from_secs(30),
                ..DateAnswer::default()
            }],
        };
        let mut progress = ClockProgress::default();
        let mut date = |line| {
            Some(
                clock
                    .answer(&words(line), &mut progress)?
                    .stdout
                    .to_string(),
            )
        };
        assert_eq!(date("+%T").unwrap(), "recorded\\n");
        assert_eq!(date("+%T%Z%%Z").unwrap(), "23:59:30CET%Z\\n");
        assert_eq!(date("-u").unwrap(), "Thu Jan 31 22:59:30 UTC 2030\\n");
        assert_eq!(date("-d yesterday"), None);
    }

    #[test]
    fn a_sleep_is_the_sum_of_its_arguments() {
        assert_eq!(
            sleep_duration(&words("1m .5")),
            Some(Duration::from_millis(60_500))
        );
        assert_eq!(sleep_duration(&words("infinity")), None);
    }
}
