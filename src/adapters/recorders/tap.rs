//! Runs one real tool between the caller's streams, and logs what passes.

use std::cell::Cell;
use std::env;
use std::ffi::OsString;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::capture::FileWatch;
use super::input::InputTap;
use super::log::{Log, Record, Settings};
use super::output::OutputTap;
use super::tape::Tape;
use crate::adapters::console::to_stderr;
use crate::adapters::environment::ProcessEnvironment;
use crate::adapters::os::{self, Role, Standard, Supervisor};
use crate::adapters::process::{NotStarted, now, runtime};
use crate::domain::recording::{CallEnd, CallStart, Channel};
use crate::domain::redaction::secret_variables;
use crate::domain::system::{Environment, Exit};
use crate::domain::text::Bytes;
use crate::ports::Ended;

/// A `command` that was not found is recorded as such.
pub fn record_call(
    log: &Log,
    settings: &Settings,
    name: &str,
    argv: &[OsString],
    command: Result<Command, NotStarted>,
) -> Result<Ended> {
    let start = describe(settings, name, argv)?;
    let (id, shared) = (start.id.clone(), start.merged && !settings.streams_apart);
    let files = FileWatch::before(settings, &start, log);
    let tape = Arc::new(Tape::new(log.clone(), id.clone()));
    log.append(&Record::Start(start))
        .unwrap_or_else(|error| log.note_fault(&error));

    let signalled = Cell::new(false);
    let (exit, unread) = match command {
        Err(refusal) => {
            let message = format!("{refusal}\n");
            tape.append(Channel::Stderr, message.as_bytes());
            to_stderr(&message);
            (Exit::Code(refusal.code), 0)
        }
        Ok(mut command) => {
            let runtime = runtime()?;
            let outcome = runtime.block_on(async {
                let mut supervisor = Supervisor::new(Role::Tool)?;
                let input = InputTap::attach(&mut command, log, &id, &tape)?;
                let output = OutputTap::attach(&mut command, shared)?;
                let child = supervisor
                    .spawn(command, &argv[0])
                    .map_err(|error| NotStarted::new(&argv[0], &error))?;
                let pumps = output.start(&tape);
                let on_stop = || {
                    signalled.set(true);
                    tape.append(Channel::Signal, &[]);
                };
                let exit = supervisor.wait(child, &on_stop).await?;
                let unread = input.finish()?;
                pumps.finish(signalled.get()).await?;
                anyhow::Ok((exit, unread))
            });
            // The thread that feeds stdin may be waiting for input that never comes.
            runtime.shutdown_background();
            outcome?
        }
    };
    let signalled = signalled.get();
    let logged = files.after(log, &id).and_then(|files| {
        log.append(&Record::End(CallEnd {
            id,
            at: now(),
            exit,
            signalled,
            unread,
            files,
        }))
    });
    logged.unwrap_or_else(|error| log.note_fault(&error));
    Ok(Ended {
        exit,
        interrupted: signalled,
    })
}

fn describe(settings: &Settings, name: &str, argv: &[OsString]) -> Result<CallStart> {
    let at = now();
    let is_temporary = |value: &Bytes| {
        value.contains_str("/tmp/")
            || settings
                .places
                .tmpdir
                .iter()
                .any(|folder| value.contains_str(&**folder))
    };
    Ok(CallStart {
        id: format!("{}-{}", std::process::id(), at.as_nanos()),
        at,
        argv: [name.into()]
            .into_iter()
            .chain(argv[1..].iter().map(Bytes::from_os))
            .collect(),
        cwd: Bytes::from_os(env::current_dir().context("cannot tell the working directory")?),
        stdin_pipe: os::pipe_id(Standard::Input),
        output_pipes: [Standard::Output, Standard::Error]
            .into_iter()
            .filter_map(os::pipe_id)
            .collect(),
        waiting_shell: os::waiting_shell(),
        merged: os::outputs_are_merged(),
        secret_variables: secret_variables(&settings.watch.redact_env, &ProcessEnvironment),
        temporary_mentions: ProcessEnvironment
            .vars()
            .into_iter()
            .map(|(_, value)| value)
            .filter(is_temporary)
            .collect(),
    })
}
