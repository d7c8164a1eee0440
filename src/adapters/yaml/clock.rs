//! Reads `meta.clock`.

use super::fields::Field;
use crate::domain::scenario::{Clock, DateAnswer, LocalTime};
use crate::domain::text::GoDuration;

pub const CLOCK: &[&str] = &["time", "zone", "answers"];
pub const ANSWER: &[&str] = &["args", "stdout", "stderr", "exit", "after"];

pub fn read_clock(field: Field) -> Option<Clock> {
    let fields = field.fields(CLOCK)?;
    let time = fields.required("time")?;
    let zone = fields.get("zone").and_then(Field::text);
    Some(Clock {
        time: time.check(LocalTime::parse(&time.text()?))?,
        zone: zone.unwrap_or("UTC".into()),
        answers: fields.list("answers", read_answer),
    })
}

fn read_answer(field: Field) -> Option<DateAnswer> {
    let fields = field.fields(ANSWER)?;
    let text = |name| fields.get(name).and_then(Field::bytes).unwrap_or_default();
    let exit = fields.get("exit");
    let after: Option<GoDuration> = fields.get("after").and_then(Field::parsed);
    Some(DateAnswer {
        args: fields.list("args", Field::bytes),
        stdout: text("stdout"),
        stderr: text("stderr"),
        exit: exit
            .and_then(|code| code.number("an exit code from 0 to 255"))
            .unwrap_or(0),
        after: after.map(|after| after.0).unwrap_or_default(),
    })
}
