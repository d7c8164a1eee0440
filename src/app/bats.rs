//! `stub`, a stubbed call, and `unstub`.

use bstr::ByteSlice;

use crate::domain::bats::{Deviation, Line, Plan, PlanEntry, Wanted, first_difference};
use crate::domain::system::{AdapterError, Exit, FAILURE};
use crate::domain::text::Bytes;
use crate::ports::{CallShell, Console, StubPlan, StubbedCommand};

/// A wrong call prints nothing, since tests assert on output. `unstub` explains it.
const WRONG_CALL: Exit = Exit::Code(FAILURE);

/// A text that has newlines is several lines.
pub fn stub(command: &dyn StubbedCommand, texts: &[Bytes]) -> Result<(), AdapterError> {
    let lines: Vec<_> = texts
        .iter()
        .flat_map(|text| text.split_str("\n"))
        .map(|line| PlanEntry::Line(line.into()))
        .collect();
    command.install()?.append(&lines)?;
    Ok(())
}

pub fn answer(
    stored: &dyn StubPlan,
    arguments: &[Bytes],
    shell: &dyn CallShell,
    console: &dyn Console,
) -> Result<Exit, AdapterError> {
    let trace = |news: &str| console.trace(&|| vec![format!("{}: {news}", stored.name())]);
    let plan = Plan::of(stored.append(&[PlanEntry::Call(arguments.into())])?);
    let Some((index, text)) = plan.next_line() else {
        trace("no line is left for the call");
        return Ok(WRONG_CALL);
    };
    trace(&format!("line {} is offered the call", index + 1));
    let note_failure = |error: &AdapterError| {
        stored.append(&[PlanEntry::Failed {
            line: index,
            reason: error.to_string(),
        }])
    };

    let line = Line::parse(text);
    let difference = match line.wanted {
        Wanted::Any => None,
        Wanted::Words(words) => first_difference(&words, arguments),
        Wanted::Unexpanded(words) => match shell.expand(words) {
            Ok(words) => {
                let difference = first_difference(&words, arguments);
                stored.append(&[PlanEntry::Expanded { line: index, words }])?;
                difference
            }
            Err(error) => {
                note_failure(&error)?;
                return Ok(WRONG_CALL);
            }
        },
    };
    if let Some(at) = difference {
        trace(&format!("the call is wrong at argument {}", at + 1));
        return Ok(WRONG_CALL);
    }
    let exit = shell.run(line.command);
    if let Err(error) = &exit {
        note_failure(error)?;
    }
    exit
}

/// Removes the stub, and tells how its calls departed from its plan, if it was stubbed at all.
pub fn unstub(command: &dyn StubbedCommand) -> Result<Option<Vec<Deviation>>, AdapterError> {
    if !command.is_installed() {
        return Ok(None);
    }
    Ok(Some(Plan::of(command.remove()?).deviations()))
}
