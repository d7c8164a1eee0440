//! Which commands a recording watches, and what its scenario says of those that it did not record.

use std::collections::BTreeSet;

use super::services::Services;
use crate::domain::scenario::commands::CommandNameError;
use crate::domain::scenario::{Allowlist, Meta, NotAllowed, REMOTE, Selection, Selector};

pub struct Watched {
    /// Each of these gets an intercept.
    pub all: Vec<String>,
    /// Of these it is only noted whether they run.
    pub unrecorded: BTreeSet<String>,
}

impl Watched {
    /// A named command that is not installed moves to `meta.absent`.
    pub fn choose(
        services: &Services,
        meta: &mut Meta,
        started: Option<&str>,
        allowlist: &Allowlist,
        warnings: &mut Vec<String>,
    ) -> Result<Self, NotAllowed> {
        let named: Vec<&str> = Selection(&meta.intercept).names().collect();
        let installed = services.programs.among(&named);
        for name in named {
            allowlist.check(name)?;
            if !installed.iter().any(|found| found == name) {
                warnings.push(format!(
                    "{name} is not on PATH, so the scenario has it as absent"
                ));
                meta.absent.push(name.into());
            }
        }
        meta.intercept.retain(|name| !meta.absent.contains(name));
        let recorded = services.intercepted(&installed, meta, started, allowlist);

        if !Selection(&meta.intercept).has(Selector::Remote) {
            meta.intercept.push(REMOTE.into());
        }
        let mut unrecorded = Selection(&[REMOTE.into()]).expand(services.programs, None, allowlist);
        unrecorded.retain(|name| {
            !recorded.contains(name) && !Selection(&meta.intercept).has(Selector::Except(name))
        });
        let all = recorded.into_iter().chain(unrecorded.clone()).collect();
        Ok(Self { all, unrecorded })
    }
}

/// `git push` would be stored as an absent program, and every replay would run the real `git`.
pub fn refuse_arguments(services: &Services, meta: &Meta) -> Result<(), CommandNameError> {
    let is_installed = |name: &str| !services.programs.among(&[name]).is_empty();
    for name in Selection(&meta.intercept).names() {
        if let Some((program, _)) = name.trim_start().split_once(' ')
            && !is_installed(name)
            && is_installed(program)
        {
            return Err(CommandNameError::WithArguments(name.into(), program.into()));
        }
    }
    Ok(())
}

/// The remote tools that ran unrecorded must run in a replay too. Every other one is refused there.
pub fn leave_unrecorded_alone(meta: &mut Meta, ran_unrecorded: Vec<String>) -> Option<String> {
    if ran_unrecorded.is_empty() {
        return None;
    }
    meta.intercept
        .extend(ran_unrecorded.iter().map(|name| format!("!{name}")));
    Some(format!(
        "these tools ran but were not recorded, so a replay runs them for real; add -c {}",
        ran_unrecorded.join(",")
    ))
}

/// A command that the script installed has run unseen, if it ran. A replay must not run it for real.
pub fn note_late_arrivals(services: &Services, meta: &mut Meta) -> Option<String> {
    let absent: Vec<&str> = meta.absent.iter().map(String::as_str).collect();
    let arrived = services.programs.among(&absent);
    if arrived.is_empty() {
        return None;
    }
    meta.absent.retain(|name| !arrived.contains(name));
    meta.intercept.extend(arrived.clone());
    Some(format!(
        "{} appeared on PATH during the run, too late to be recorded; record again",
        arrived.join(", ")
    ))
}
