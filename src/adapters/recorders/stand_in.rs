//! How the tap of an update starts its own intercept again, in the place of the real tool.

use std::ffi::OsString;
use std::path::PathBuf;

const MARK: &str = "--cli-replay-stand-in";

pub struct StandIn {
    /// The id of the call in the log.
    pub call: String,
    /// Only the tap can ask the seal which program the script meant.
    pub tool: Option<PathBuf>,
}

impl StandIn {
    pub fn mark(self, arguments: &mut Vec<OsString>) {
        let tool = self.tool.unwrap_or_default();
        arguments.splice(..0, [MARK.into(), self.call.into(), tool.into()]);
    }

    pub fn take_mark(arguments: &mut Vec<OsString>) -> Option<Self> {
        let [mark, call, tool] = arguments.first_chunk()?;
        let stand_in = (mark == MARK).then(|| Self {
            call: call.display().to_string(),
            tool: (!tool.is_empty()).then(|| tool.into()),
        })?;
        arguments.drain(..3);
        Some(stand_in)
    }
}
