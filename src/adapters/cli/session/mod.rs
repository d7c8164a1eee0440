//! `session`: holds a session for a test runner, and answers its requests line by line.

mod args;
mod host;
mod replies;
mod requests;
mod wiring;

use std::path::Path;

use anyhow::Result;

use self::host::Host;
use self::replies::Surroundings;
use self::requests::{Request, Requests};
use super::exec::preview;
use super::record::announce_recording;
use super::results_flag::AwaitedVerdict;
use super::wiring::{Program, own_executable};
use crate::adapters::console::Terminal;
use crate::adapters::os;
use crate::app::record::check::Check;
use crate::app::runner_session::RunnerSession;
use crate::app::services::Services;
use crate::domain::replay::Verdict;
use crate::domain::system::{FAILURE, SUCCESS};
use crate::ports::Console;

pub use self::args::SessionArgs;
pub use self::wiring::SessionWiring;

pub fn session(program: &Program, args: &SessionArgs) -> Result<i32> {
    let mut requests = Requests::default();
    if args.replay.dry_run {
        let wiring = wiring_of(program, args, &mut requests)?;
        wiring.with_services(|services| {
            preview(services, wiring.options.mode, &wiring.options.start)
        })?;
        return Ok(SUCCESS);
    }
    let awaited = args.results.begin("session", args.file())?;
    let begun = wiring_of(program, args, &mut requests).and_then(|mut wiring| {
        wiring.options.can_seal = true;
        os::trap_signals()?;
        Ok((wiring.begin()?, wiring))
    });
    let (session, wiring) = match begun {
        Ok(begun) => begun,
        Err(error) => {
            Terminal.note(&format!("{error:#}"));
            awaited.fail(error);
            return Ok(FAILURE);
        }
    };
    let verdict = wiring.with_services(|services| {
        let host = Host::new(program, services, &session, requests);
        let check = args
            .record
            .flags
            .check
            .then(|| Check::of_test(&host, &wiring.options.start));
        serve(services, session, &host, check.as_ref(), &awaited)
    });
    replies::report(&verdict)?;
    Ok(if verdict.passed() { SUCCESS } else { FAILURE })
}

fn wiring_of(
    program: &Program,
    args: &SessionArgs,
    requests: &mut Requests,
) -> Result<SessionWiring> {
    let mut text = None;
    if args.file().is_none() {
        text = Some(requests.scenario()?);
    }
    SessionWiring::new(program, args, text, own_executable(true)?)
}

fn serve(
    services: &Services,
    mut session: RunnerSession,
    host: &Host,
    check: Option<&Check>,
    awaited: &AwaitedVerdict,
) -> Verdict {
    let last = replies::greet(&Surroundings::of(&session))
        .and_then(|()| answer_requests(services, &mut session, host));
    let mut verdict = match last {
        Ok(Request::Finish) => {
            if check.is_some() {
                host.remember(session.verdict(services));
            }
            let finished = session.finish(services, check);
            if let Some(recorded) = &finished.recorded {
                announce_recording(recorded, Path::new(&services.file));
            }
            finished.verdict
        }
        Ok(Request::Withdraw) => {
            if let Err(error) = awaited.withdraw() {
                Terminal.note(&format!("{error:#}"));
            }
            return session.cancel(services, "the session was withdrawn");
        }
        Ok(Request::Cancel | Request::Failed | Request::Enter(_)) => {
            session.cancel(services, "the session was not finished")
        }
        Ok(_) => abandon(services, "a signal ended the session"),
        Err(error) => abandon(services, &format!("{error:#}")),
    };
    awaited.finish(&mut verdict);
    verdict
}

/// The host did not ask for this end and may go on, so the intercepts of a replay stay.
fn abandon(services: &Services, reason: &str) -> Verdict {
    Terminal.note(reason);
    Verdict::of_error(&services.file, reason)
}

/// Gives the request that ends the session.
fn answer_requests(
    services: &Services,
    session: &mut RunnerSession,
    host: &Host,
) -> Result<Request> {
    loop {
        match host.next_request()? {
            Request::Report => replies::report(&session.verdict(services))?,
            Request::Teardown => replies::report(&session.begin_teardown(services))?,
            Request::Resolve(program) => {
                replies::resolution(services, &Surroundings::of(session), &program)?;
            }
            last => return Ok(last),
        }
    }
}
