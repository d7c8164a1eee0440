//! Chooses the commands that a recording puts intercepts in front of, and settles afterwards what its
//! test does about the others.

use std::ffi::OsStr;

use crate::app::services::Services;
use crate::domain::recording::ScriptActivity;
use crate::domain::scenario::commands::{CommandNameError, check_name};
use crate::domain::scenario::{
    Allowlist, DATE, Meta, NotAllowed, REMOTE, SLEEP, Selection, Selector, add_new, is_remote_tool,
    is_script_runner, project_root,
};

pub struct Tools {
    /// Each of these gets an intercept.
    pub all: Vec<String>,
    /// These were asked for by name, and are installed.
    pub named: Vec<String>,
    /// These were asked for, and are not.
    pub missing: Vec<String>,
    /// `date` is among them, and makes no steps.
    pub keeps_clock: bool,
}

/// What to record where nobody has said. With no commands, the command is itself the one step.
pub fn default_commands(
    services: &Services,
    command: &OsStr,
    allowlist: &Allowlist,
) -> Vec<String> {
    let name = services.programs.bare_name(command);
    if !is_script_runner(&name) && !services.programs.is_script(command) {
        return Vec::new();
    }
    let mut commands = vec!["*".into()];
    commands.extend(
        services
            .programs
            .among(&[SLEEP])
            .into_iter()
            .filter(|name| allowlist.allows(name)),
    );
    commands
}

impl Tools {
    /// `started` is the name of the command that is run, if there is one.
    pub fn choose(
        services: &Services,
        meta: &mut Meta,
        started: Option<&str>,
        allowlist: &Allowlist,
    ) -> Result<Self, NotAllowed> {
        let asked = Vec::from_iter(Selection(&meta.intercept).names());
        for name in &asked {
            allowlist.check(name)?;
        }
        let named = services.programs.among(&asked);
        let missing = Vec::from_iter(
            asked
                .into_iter()
                .map(String::from)
                .filter(|name| !named.contains(name)),
        );
        meta.absent.clone_from(&missing);
        meta.intercept.retain(|name| !missing.contains(name));
        add_new(&mut meta.intercept, &[REMOTE.into()]);
        if Selection(&meta.intercept).has(Selector::EveryProgram) {
            let own = own_scripts(services)
                .into_iter()
                .filter(|name| !named.contains(name));
            add_new(
                &mut meta.intercept,
                &Vec::from_iter(own.map(|name| format!("!{name}"))),
            );
        }

        let mut all = services.intercepted(&named, meta, started, allowlist);
        let is_free = !all.iter().any(|name| name == DATE)
            && !Selection(&meta.intercept).has(Selector::Except(DATE));
        let keeps_clock =
            is_free && allowlist.allows(DATE) && !services.programs.among(&[DATE]).is_empty();
        if keeps_clock {
            all.push(DATE.into());
        }
        Ok(Self {
            all,
            named,
            missing,
            keeps_clock,
        })
    }

    /// Gives the warnings. There is a `script` if the seal has watched the run.
    pub fn settle(
        &self,
        services: &Services,
        meta: &mut Meta,
        script: Option<&ScriptActivity>,
    ) -> Vec<String> {
        let is_adopted = |name: &String| script.is_some_and(|it| it.adopted.contains(name));
        meta.absent.retain(|name| !is_adopted(name));
        let mut warnings = Vec::new();
        for name in meta.absent.clone() {
            if services.programs.among(&[&name]).is_empty() {
                warnings.push(format!(
                    "{name} is not on PATH, so the scenario has it as absent"
                ));
            } else {
                // It has run unseen, if it ran, and a replay must not run it for real.
                warnings.push(format!(
                    "{name} appeared on PATH during the run, too late to be recorded; record again"
                ));
                meta.absent.retain(|other| *other != name);
                meta.intercept.push(name);
            }
        }
        if let Some(script) = script {
            let unused = script
                .sought
                .difference(&script.started)
                .filter(|name| !is_adopted(name));
            let mut unfound = Vec::from_iter(
                unused
                    .filter(|name| check_name(name.as_bytes()).is_ok())
                    .cloned(),
            );
            unfound.retain(|name| services.programs.among(&[name]).is_empty());
            add_new(&mut meta.absent, &unfound);
            // Only now is it known which missing tools the script would do otherwise with.
            meta.intercept_missing = true;
        }
        warnings
    }
}

/// The project's scripts that are on `PATH`, which are part of the script and no tools.
fn own_scripts(services: &Services) -> Vec<String> {
    let Some(project) = project_root(&services.places, services.files) else {
        return Vec::new();
    };
    let project = project.path();
    // The programs in a home are the machine's.
    if services
        .places
        .home
        .iter()
        .any(|home| home.path().starts_with(&project))
    {
        return Vec::new();
    }
    let mut found = services.programs.found_under(&project);
    found.retain(|(name, file)| {
        !is_remote_tool(name)
            && services.programs.is_script(file.as_os_str())
            && !services.files.is_ignored(&project, file)
    });
    found.into_iter().map(|(name, _)| name).collect()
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
