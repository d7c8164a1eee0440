//! The settings of a recorded script, which follow from its events.

use std::time::Duration;

use crate::domain::limits::DEFAULT_TIMEOUT;
use crate::domain::scenario::{Event, Events, Protocol, Script};
use crate::domain::text::{Bytes, GoDuration};

/// What is known of a script once its events are written.
#[derive(Default)]
pub struct Written {
    pub is_template: bool,
    pub inline: Option<Vec<Event>>,
    pub protocol: Option<Protocol>,
    pub ignore_json: Vec<String>,
    pub any_order: bool,
    pub awaits_json: bool,
    pub longest_wait: Duration,
}

impl Written {
    /// `path` names the fixture that the events were written to.
    pub fn into_script(self, path: Bytes) -> Script {
        let timeout = Duration::from_secs(2 * self.longest_wait.as_secs());
        Script {
            events: self.inline.map_or(Events::File(path), Events::Inline),
            protocol: self.protocol,
            ignore_json: if self.awaits_json {
                self.ignore_json
            } else {
                Vec::new()
            },
            any_order: self.any_order && self.protocol.is_some(),
            strict_json: self.awaits_json,
            timeout: (timeout > DEFAULT_TIMEOUT).then_some(GoDuration(timeout)),
        }
    }
}
