//! How the tap of an update starts its own intercept again, in the place of the real tool.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::adapters::os::{self, StdinKind};
use crate::domain::text::Keyword;
use crate::domain::update::Supply;

const MARK: &str = "--cli-replay-stand-in";

pub struct StandInMark {
    /// The id of the call in the log.
    pub call: String,
    /// Only the tap can ask the seal which program the script meant.
    pub tool: Option<PathBuf>,
    pub supply: Supply,
}

impl StandInMark {
    /// This must run in the tap, which has the call's stdin and the script as its parent.
    pub fn new(call: String, tool: Option<PathBuf>) -> Self {
        let supply = if os::source_of_stdin() == StdinKind::Device {
            Supply::Nothing
        } else if os::has_own_stdin() {
            Supply::Own
        } else {
            Supply::Shared
        };
        Self { call, tool, supply }
    }

    pub fn add_to(self, arguments: &mut Vec<OsString>) {
        let tool = self.tool.unwrap_or_default();
        arguments.splice(
            ..0,
            [
                MARK.into(),
                self.call.into(),
                tool.into(),
                self.supply.word().into(),
            ],
        );
    }

    pub fn take_from(arguments: &mut Vec<OsString>) -> Option<Self> {
        let [mark, call, tool, supply] = arguments.first_chunk()?;
        if mark != MARK {
            return None;
        }
        let stand_in = Self {
            call: call.display().to_string(),
            tool: (!tool.is_empty()).then(|| tool.into()),
            supply: Supply::from_word(supply.to_str()?).ok()?,
        };
        arguments.drain(..4);
        Some(stand_in)
    }
}
