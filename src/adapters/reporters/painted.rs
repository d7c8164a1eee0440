//! Text whose colours can be kept, dropped or turned into markup after it was written.

use super::palette::Palette;
use crate::domain::report::Painted;
use crate::domain::text::Bytes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Plain,
    Good,
    Bad,
    Strong,
}

const CODES: [(&str, Tone); 4] = [
    ("[0m", Tone::Plain),
    ("[32m", Tone::Good),
    ("[31m", Tone::Bad),
    ("[1m", Tone::Strong),
];

impl Painted {
    /// The runs of text in one tone, with every control character but the line break escaped.
    pub fn pieces(&self) -> Vec<(Tone, String)> {
        let mut parts = self.0.split('\x1b');
        let mut pieces = vec![(Tone::Plain, escaped(parts.next().unwrap_or_default()))];
        for part in parts {
            pieces.push(
                match CODES.iter().find(|(code, _)| part.starts_with(code)) {
                    Some((code, tone)) => (*tone, escaped(&part[code.len()..])),
                    None => (Tone::Plain, escaped(&format!("\x1b{part}"))),
                },
            );
        }
        pieces
    }

    pub fn shown(&self, palette: Palette) -> String {
        let paint = |(tone, text)| match tone {
            Tone::Plain => text,
            Tone::Good => palette.good(text),
            Tone::Bad => palette.bad(text),
            Tone::Strong => palette.strong(text),
        };
        self.pieces().into_iter().map(paint).collect()
    }
}

fn escaped(text: &str) -> String {
    let lines = text.split('\n').map(|line| Bytes::from(line).to_string());
    Vec::from_iter(lines).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_codes_of_the_palette_are_colours() {
        let text = |palette: Palette| {
            [palette.good("a"), palette.bad("b\n"), palette.strong("c")].concat()
        };
        let painted = Painted(text(Palette::COLOURED));
        assert_eq!(painted.shown(Palette::PLAIN), text(Palette::PLAIN));
        assert_eq!(painted.shown(Palette::COLOURED), painted.0);
        assert_eq!(
            Painted("\x1b[2J".into()).shown(Palette::COLOURED),
            "\\x1b[2J"
        );
    }
}
