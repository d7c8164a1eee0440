//! A few lines at the foot of a terminal that are redrawn in place, below what is printed for good.

use std::io;

use terminal_size::{Height, Width, terminal_size_of};

use super::console::to_stderr;
use super::environment::setting;

/// Where stderr is no terminal, only what is printed for good shows.
#[derive(Default)]
pub struct StatusArea {
    drawn: usize,
}

impl StatusArea {
    /// Prints `text` for good, and puts `status` in the place of the last one.
    pub fn update(&mut self, text: &str, status: impl FnOnce() -> Vec<String>) {
        let mut output = String::new();
        if self.drawn > 0 {
            // The terminal may have echoed a ^C, so the cursor returns to the margin first.
            output = format!("\r\x1b[{}A\x1b[J", self.drawn);
        }
        output += text;
        self.drawn = 0;
        if let Some((width, height)) = room() {
            for line in status().iter().take(height.saturating_sub(1)) {
                // With wrapping off, a line of wide characters still takes one row.
                let fitting = String::from_iter(line.chars().take(width));
                output += &format!("\x1b[?7l{fitting}\x1b[?7h\n");
                self.drawn += 1;
            }
        }
        if !output.is_empty() {
            to_stderr(&output);
        }
    }
}

fn room() -> Option<(usize, usize)> {
    let moves_its_cursor = match setting("TERM") {
        Some(terminal) => terminal != "dumb",
        None => cfg!(unix) || setting("WT_SESSION").is_some(),
    };
    let (Width(width), Height(height)) = terminal_size_of(io::stderr())?;
    moves_its_cursor.then_some((width.into(), height.into()))
}
