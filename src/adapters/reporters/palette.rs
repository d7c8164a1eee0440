//! The colours of diagnostics.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

#[derive(Clone, Copy)]
pub struct Palette {
    pub colour: bool,
}

impl Palette {
    pub const PLAIN: Self = Self { colour: false };

    pub const COLOURED: Self = Self { colour: true };

    fn paint(self, style: Style, text: impl Display) -> String {
        if self.colour {
            format!("{style}{text}{style:#}")
        } else {
            text.to_string()
        }
    }

    pub fn good(self, text: impl Display) -> String {
        self.paint(AnsiColor::Green.on_default(), text)
    }

    pub fn bad(self, text: impl Display) -> String {
        self.paint(AnsiColor::Red.on_default(), text)
    }

    pub fn wary(self, text: impl Display) -> String {
        self.paint(AnsiColor::Yellow.on_default(), text)
    }

    pub fn strong(self, text: impl Display) -> String {
        self.paint(Style::new().bold(), text)
    }
}
