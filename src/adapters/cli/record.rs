//! `record`: makes a recording, and tells the person how it went.

use std::path::Path;

use anyhow::Result;

use super::address::{Address, new_session_id};
use super::args::RecordArgs;

use super::options::default_start_options;
use super::recording_flags::record_options;
use super::results_flag::ResultsFlag;
use super::wiring::{Program, installer, own_executable};
use crate::adapters::console::{Terminal, stderr_style, to_stderr};
use crate::adapters::reporters::{Palette, printed_lines, recording_summary, text_report};
use crate::app::record;
use crate::app::recorded::{CheckFailure, Recorded};
use crate::app::start::StartOptions;
use crate::domain::system::SUCCESS;
use crate::ports::Console;

pub fn record(program: &Program, args: &RecordArgs) -> Result<i32> {
    let options = record_options(&args.recording, &args.install, &ResultsFlag::default())?;
    let start = StartOptions {
        dirs: options.dirs.clone(),
        ..default_start_options(program)?
    };
    let address = Address::new(
        &args.output,
        new_session_id(),
        args.install.state.state_dir.as_deref(),
    )?;
    let installer = installer(args.install.installer, own_executable(true)?)?;
    let recorded = program.with_services(&address, &*installer, |services| {
        record::record(services, &args.argv, &options, &start)
    })?;
    announce_recording(&recorded, &args.output);
    Ok(recorded.exit_code())
}

pub fn announce_recording(recorded: &Recorded, file: &Path) {
    let code = recorded.ended.exit.code();
    if recorded.is_interrupted() {
        Terminal
            .note("interrupted; only the calls that finished are kept, and no file is replaced");
    } else if code != SUCCESS {
        Terminal.note(&format!("the command exited with code {code}"));
    }
    for warning in &recorded.warnings {
        Terminal.note(&format!("warning: {warning}"));
    }
    let saved = match &recorded.saved {
        Ok(saved) => saved,
        Err(error) => {
            return Terminal.note(&format!("{} was not written: {error}", file.display()));
        }
    };
    Terminal.note(&recording_summary(&saved.path, &saved.composition));
    if saved.path != file {
        Terminal.note(&format!("{} is as it was", file.display()));
    }
    match &saved.check {
        None => {}
        Some(Ok(())) => {
            Terminal.note("checked: the recording replays in a copy of the working folder")
        }
        Some(Err(failure)) => {
            if let CheckFailure::Replay(verdict) = failure {
                let palette = Palette {
                    colour: stderr_style().colour,
                };
                for line in printed_lines(verdict, palette) {
                    to_stderr(&format!("{line}\n"));
                }
                to_stderr(&text_report(verdict, palette));
            }
            Terminal.note(&failure.to_string());
        }
    }
}
