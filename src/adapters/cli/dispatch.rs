//! Tells an intercepted call from a command line, and hands each to its driver.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches};

use super::args::{Cli, Subcommands};
use super::bats::{self, Runner};
use super::intercept::{self, InstalledIntercept};
use super::results_flag::{REFUSED_ARGUMENTS, ResultsFlag, STORING_COMMANDS};
use super::wiring::Program;
use super::{clean, exec, faults, inspect, record, report, run, session, test, update};
use crate::adapters::console::{Terminal, to_stdout};
use crate::adapters::processes::runner::heed_interrupts;
use crate::adapters::programs::search_path::bare_name;
use crate::adapters::programs::wrappers::WRAPPER_FLAG;
use crate::adapters::state::InstalledStub;
use crate::adapters::{os, yaml};
use crate::domain::bats::PlanEntry;
use crate::domain::scenario::commands::is_own_name;
use crate::domain::system::{Exit, FAILURE, SUCCESS};
use crate::domain::text::Bytes;
use crate::ports::Console;

impl Program {
    /// Runs the program with these arguments, its own name first, and gives its exit code.
    ///
    /// It takes over the process's signals and standard streams, so it should be all that `main` does.
    pub fn run(&self, argv: impl IntoIterator<Item = OsString>) -> i32 {
        os::prepare_process();
        let argv: Vec<OsString> = argv.into_iter().collect();
        let exit = dispatch(self, &argv).unwrap_or_else(|error| {
            Terminal.note(&format!("{error:#}"));
            Exit::Code(FAILURE)
        });
        if let Exit::Signal(signal) = exit {
            os::die_of(signal);
        }
        exit.code()
    }
}

fn dispatch(program: &Program, argv: &[OsString]) -> Result<Exit> {
    if let Some(installed) = InstalledIntercept::of_this_process() {
        let arguments = argv.get(1..).unwrap_or_default();
        return intercept::answer_installed(program, installed, arguments.into());
    }
    if let Some(stub) = InstalledStub::of_this_process() {
        return bats::answer(&stub, argv.get(1..).unwrap_or_default());
    }
    match argv {
        [name, arguments @ ..] if !is_own_name(&bare_name(name)) => {
            intercept::answer_by_name(program, Path::new(name), arguments.into())
        }
        [_, flag, wrapper, arguments @ ..] if flag == WRAPPER_FLAG => {
            intercept::answer_by_name(program, Path::new(wrapper), arguments.into())
        }
        #[cfg(has_seal)]
        [_, flag] if flag == crate::adapters::seal::HELPER_FLAG => {
            intercept::answer_as_helper(program).map(|()| Exit::Code(SUCCESS))
        }
        #[cfg(has_seal)]
        [_, flag, rest @ ..] if flag == crate::adapters::seal::LAUNCH_FLAG => {
            intercept::launch_sealed(rest)
        }
        _ => Ok(Exit::Code(command(program, argv)?)),
    }
}

/// The command line, with the choices that depend on the program's adapters filled in.
fn command_line(program: &Program) -> clap::Command {
    let formats = PossibleValuesParser::new(program.formats());
    let backends = PossibleValuesParser::new(program.backends().names());
    let with_format = |command: clap::Command| {
        command.mut_arg("format", |format| format.value_parser(formats.clone()))
    };
    let with_backend = |command: clap::Command| {
        command.mut_arg("state_backend", |backend| {
            backend.value_parser(backends.clone())
        })
    };
    Cli::command().mut_subcommands(|command| match command.get_name() {
        "exec" | "test" | "faults" => with_backend(with_format(command)),
        // It refuses some flags with a reason, so its help does not offer them.
        "session" => with_backend(command)
            .mut_arg("check", |flag| {
                flag.help("Ask the runner for more runs of the test, to check a recording")
            })
            .mut_arg("no_check", |flag| flag.hide(true))
            .mut_arg("env", |flag| flag.hide(true))
            .mut_arg("expect_output", |flag| flag.hide(true)),
        "run" => with_backend(command),
        "verify" | "report" => with_format(command),
        _ => command,
    })
}

fn command(program: &Program, argv: &[OsString]) -> Result<i32> {
    let parsed = command_line(program)
        .try_get_matches_from(argv)
        .and_then(|matches| Cli::from_arg_matches(&matches));
    let action = match parsed {
        Ok(cli) => cli.command,
        Err(error) => return explain_usage(&error, argv),
    };
    let results = action.results().cloned();
    heed_interrupts();
    perform(program, action, argv).inspect_err(|error| {
        if let Some(results) = results {
            results.store_error(&argv[1].to_string_lossy(), error);
        }
    })
}

fn perform(program: &Program, action: Subcommands, argv: &[OsString]) -> Result<i32> {
    match action {
        Subcommands::Run(args) => run::run(program, &args),
        Subcommands::Exec(args) => exec::exec(program, &args),
        Subcommands::Session(args) => session::session(program, &args),
        Subcommands::Record(args) => record::record(program, &args),
        Subcommands::Test(args) => test::test(program, &args, &argv[2..]),
        Subcommands::TestWorker(args) => test::work(program, &args),
        Subcommands::Faults(args) => faults::faults(program, &args, &argv[2..]),
        Subcommands::FaultsWorker(args) => faults::work(program, &args),
        Subcommands::Update(args) => update::update(program, &args),
        Subcommands::Verify(args) => inspect::verify(program, &args),
        Subcommands::Report(args) => report::report(program, &args),
        Subcommands::Validate(args) => inspect::validate(&args),
        Subcommands::Clean(args) => clean::clean(program, &args),
        Subcommands::Init {
            runner: Runner::Bats,
        } => bats::init(),
        Subcommands::BatsStub(args) => bats::stub(&args, PlanEntry::Line),
        Subcommands::BatsStubRepeated(args) => bats::stub(&args, PlanEntry::Repeated),
        Subcommands::BatsUnstub(args) => bats::unstub(&args),
        Subcommands::Schema => {
            to_stdout(yaml::SCHEMA)?;
            Ok(SUCCESS)
        }
        Subcommands::Completion { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command_line(program), "cli-replay", &mut script);
            to_stdout(script)?;
            Ok(SUCCESS)
        }
    }
}

/// clap reports `--help` and `--version` as errors too.
fn explain_usage(error: &clap::Error, argv: &[OsString]) -> Result<i32> {
    if !error.use_stderr() {
        error.print()?;
        return Ok(SUCCESS);
    }
    let _ = error.print();
    let stray = error.get(ContextKind::InvalidArg).map(ToString::to_string);
    if error.kind() == ErrorKind::UnknownArgument
        && argv.get(1).is_some_and(|command| command == "exec")
        && let Some(word) = stray.filter(|word| !word.starts_with('-'))
    {
        let word = Bytes::from(word);
        Terminal.note(&format!(
            "the command goes after --, as in: cli-replay exec SCENARIO -- {word}"
        ));
    }
    match argv.get(1).and_then(|command| command.to_str()) {
        Some("run") => run::stop_the_caller(run::shell_named_in(argv)),
        Some(command) if STORING_COMMANDS.contains(&command) => {
            ResultsFlag::default().store_error(command, REFUSED_ARGUMENTS);
        }
        _ => {}
    }
    Ok(FAILURE)
}
