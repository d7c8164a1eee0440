//! `stub`, a stubbed call, and `unstub`.

use bstr::ByteSlice;

use crate::domain::bats::{BatsPlan, Deviation, Line, PlanEntry, Wanted, first_difference};
use crate::domain::system::{AdapterError, Exit};
use crate::domain::text::Bytes;
use crate::ports::{CallShell, Console, StubPlan, StubbedCommand};

pub enum StubAnswer {
    Given(Exit),
    /// A wrong call prints nothing, since tests assert on output. This is the file to name it in.
    Refused(Option<Bytes>),
}

/// A text that has newlines is several lines. `log` is what the runner shows of a test that fails.
pub fn stub(
    command: &dyn StubbedCommand,
    texts: &[Bytes],
    entry_of: fn(Bytes) -> PlanEntry,
    log: Bytes,
) -> Result<(), AdapterError> {
    let lines = texts.iter().flat_map(|text| text.split_str("\n"));
    let mut entries = Vec::from_iter(lines.map(|line| entry_of(line.into())));
    entries.extend((!log.is_empty()).then_some(PlanEntry::Log(log)));
    command.install()?.append(&entries)?;
    Ok(())
}

fn fits(text: &Bytes, arguments: &[Bytes], shell: &dyn CallShell) -> bool {
    let words = match Line::parse(text).wanted {
        Wanted::Any => return true,
        Wanted::Words(words) => Ok(words),
        Wanted::Unexpanded(words) => shell.expand(words),
    };
    words.is_ok_and(|words| first_difference(&words, arguments).is_none())
}

pub fn answer(
    stored: &dyn StubPlan,
    arguments: &[Bytes],
    shell: &dyn CallShell,
    console: &dyn Console,
) -> Result<StubAnswer, AdapterError> {
    let plan = BatsPlan::of(stored.append(&[])?);
    let fits = |text: &Bytes| fits(text, arguments, shell);
    if let Some(text) = plan.repeated.iter().find(|text| fits(text))
        && !plan.next_line().is_some_and(|(_, next)| fits(next))
    {
        return shell.run(Line::parse(text).command).map(StubAnswer::Given);
    }
    let exit = answer_in_turn(stored, arguments, shell, console)?;
    Ok(exit.map_or(StubAnswer::Refused(plan.log), StubAnswer::Given))
}

/// Offers the call to the next line. A wrong call has no exit.
fn answer_in_turn(
    stored: &dyn StubPlan,
    arguments: &[Bytes],
    shell: &dyn CallShell,
    console: &dyn Console,
) -> Result<Option<Exit>, AdapterError> {
    let trace = |news: &str| console.trace(&|| vec![format!("{}: {news}", stored.name())]);
    let plan = BatsPlan::of(stored.append(&[PlanEntry::Call(arguments.into())])?);
    let Some((index, text)) = plan.next_line() else {
        trace("no line is left for the call");
        return Ok(None);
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
                return Ok(None);
            }
        },
    };
    if let Some(at) = difference {
        trace(&format!("the call is wrong at argument {}", at + 1));
        return Ok(None);
    }
    let exit = shell.run(line.command);
    if let Err(error) = &exit {
        note_failure(error)?;
    }
    exit.map(Some)
}

/// Removes the stub, and tells how its calls departed from its plan, if it was stubbed at all.
pub fn unstub(command: &dyn StubbedCommand) -> Result<Option<Vec<Deviation>>, AdapterError> {
    if !command.is_installed() {
        return Ok(None);
    }
    Ok(Some(BatsPlan::of(command.remove()?).deviations()))
}
