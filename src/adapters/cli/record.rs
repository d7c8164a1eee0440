//! `record`: makes a recording, and tells the person how it went.

use std::path::Path;

use anyhow::Result;

use super::address::{Address, new_session_id};
use super::args::RecordArgs;

use super::recording_flags::record_options;
use super::wiring::{Program, installer, own_executable};
use crate::adapters::console::Terminal;
use crate::adapters::reporters::recording_summary;
use crate::app::record::{self, Recorded};
use crate::domain::system::SUCCESS;
use crate::ports::Console;

pub fn record(program: &Program, args: &RecordArgs) -> Result<i32> {
    let options = record_options(&args.recording, &args.install)?;
    let address = Address::new(
        &args.output,
        new_session_id(),
        args.install.state.state_dir.as_deref(),
    )?;
    let installer = installer(args.install.installer, own_executable(true)?)?;
    let recorded = program.with_services(&address, &*installer, |services| {
        record::record(services, &args.argv, &options, None)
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
    match &recorded.saved {
        Ok(saved) => Terminal.note(&recording_summary(&saved.path, &saved.composition)),
        Err(error) => Terminal.note(&format!("{} was not written: {error}", file.display())),
    }
}
