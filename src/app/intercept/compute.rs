//! Answers a call with what a command makes of it.

use super::context::CallContext;
use super::error::ReplyError;
use crate::domain::limits;
use crate::domain::replay::{Call, Entry, EntryId, Fact};
use crate::domain::system::Exit;
use crate::ports::Computation;

/// How many such commands a process is inside. One that calls its own name would never end.
const DEPTH_VARIABLE: &str = "CLI_REPLAY_RUN_DEPTH";

pub fn compute(
    context: &CallContext,
    call: &Call,
    id: EntryId,
    code: &[u8],
) -> Result<Exit, ReplyError> {
    let caller = context.ports.caller;
    let inherited = caller.var(DEPTH_VARIABLE);
    let depth: usize = inherited
        .and_then(|depth| depth.text()?.parse().ok())
        .unwrap_or(0);
    if depth >= limits::NESTING {
        return Err(ReplyError::RunTooDeep);
    }
    let computation = Computation {
        code,
        variable: (DEPTH_VARIABLE, (depth + 1).to_string()),
    };
    let exit = caller.compute(&computation, call)?;
    context.append(&Entry::of(Fact::Exited {
        call: id,
        exit: exit.code(),
    }))?;
    Ok(exit)
}
