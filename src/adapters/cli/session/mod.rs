//! `session`: holds a session for a test runner, and answers its requests line by line.

mod args;
mod replies;
mod requests;
mod site;

use std::path::Path;

use anyhow::Result;

pub use self::args::SessionArgs;
use self::requests::{Request, Requests};
pub use self::site::Site;
use super::exec::preview;
use super::record::announce_recording;
use super::results_flag::AwaitedVerdict;
use super::wiring::{Program, own_executable};
use crate::adapters::console::Terminal;
use crate::adapters::os;
use crate::app::hosted::Hosted;
use crate::app::services::Services;
use crate::domain::replay::Verdict;
use crate::domain::system::{FAILURE, SUCCESS};
use crate::ports::Console;

pub fn session(program: &Program, args: &SessionArgs) -> Result<i32> {
    let mut requests = Requests::default();
    if args.replay.dry_run {
        let site = site_of(program, args, &mut requests)?;
        site.with_services(|services| preview(services, site.options.mode, &site.options.start))?;
        return Ok(SUCCESS);
    }
    let awaited = args.results.begin("session", args.file())?;
    let begun = site_of(program, args, &mut requests).and_then(|site| {
        os::trap_signals()?;
        Ok((site.begin()?, site))
    });
    let (hosted, site) = match begun {
        Ok(begun) => begun,
        Err(error) => {
            Terminal.note(&format!("{error:#}"));
            awaited.fail(error);
            return Ok(FAILURE);
        }
    };
    let verdict = site.with_services(|services| serve(services, hosted, requests, &awaited));
    replies::report(&verdict)?;
    Ok(if verdict.passed() { SUCCESS } else { FAILURE })
}

fn site_of(program: &Program, args: &SessionArgs, requests: &mut Requests) -> Result<Site> {
    let mut text = None;
    if args.file().is_none() {
        text = Some(requests.scenario()?);
    }
    Site::new(program, args, text, own_executable(true)?)
}

fn serve(
    services: &Services,
    mut hosted: Hosted,
    requests: Requests,
    awaited: &AwaitedVerdict,
) -> Verdict {
    let last =
        replies::greet(&hosted).and_then(|()| answer_requests(services, &mut hosted, requests));
    let mut verdict = match last {
        Ok(Request::Finish) => {
            let finished = hosted.finish(services);
            if let Some(recorded) = &finished.recorded {
                announce_recording(recorded, Path::new(&services.file));
            }
            finished.verdict
        }
        Ok(Request::Withdraw) => {
            if let Err(error) = awaited.withdraw() {
                Terminal.note(&format!("{error:#}"));
            }
            return hosted.cancel(services, "the session was withdrawn");
        }
        Ok(Request::Cancel) => hosted.cancel(services, "the session was not finished"),
        Ok(_) => abandon(services, "a signal ended the session"),
        Err(error) => abandon(services, &format!("{error:#}")),
    };
    awaited.finish(&mut verdict);
    verdict
}

/// The host did not ask for this end and may go on, so the intercepts of a replay stay.
fn abandon(services: &Services, reason: &str) -> Verdict {
    Terminal.note(reason);
    Verdict::of_fault(&services.file, reason)
}

/// Gives the request that ends the session.
fn answer_requests(
    services: &Services,
    hosted: &mut Hosted,
    mut requests: Requests,
) -> Result<Request> {
    loop {
        match requests.next()? {
            Request::Report => replies::report(&hosted.verdict(services))?,
            Request::Teardown => replies::report(&hosted.begin_teardown(services))?,
            Request::Resolve(program) => {
                let path = Hosted::judged_path(services, &program);
                replies::resolution(hosted, hosted.rules.on_start(&path))?;
            }
            last => return Ok(last),
        }
    }
}
