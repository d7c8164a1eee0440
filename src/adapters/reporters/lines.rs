//! The lines of scripts in reports: where something happened, and which lines ran.

use std::fmt::Write;

use super::palette::Palette;
use super::reason::short;
use super::xml::printable;
use crate::domain::lines::{CallSite, Coverage, ScriptCoverage};

pub fn site_lines(site: &CallSite, palette: Palette) -> Vec<String> {
    let at = &site.at;
    let mut lines = vec![format!(
        "{}: {}",
        palette.strong(at),
        short(at.text.as_bytes())
    )];
    lines.extend(site.callers.iter().map(|it| format!("  called from {it}")));
    lines
}

/// The lines of a site, above a paragraph about it.
pub fn with_site(mut text: String, site: Option<&CallSite>, palette: Palette) -> String {
    if let Some(site) = site {
        text = format!("{}\n{text}", site_lines(site, palette).join("\n"));
    }
    text
}

pub fn lcov(coverage: &Coverage) -> String {
    let mut text = String::new();
    for (name, script) in &coverage.0 {
        let _ = writeln!(text, "TN:\nSF:{}", name.replace(['\n', '\r'], " "));
        for (line, count) in &script.hits {
            let _ = writeln!(text, "DA:{line},{count}");
        }
        let (reached, all) = (script.reached(), script.hits.len());
        let _ = writeln!(text, "LF:{all}\nLH:{reached}\nend_of_record");
    }
    text
}

/// For instance `75% (6 of 8 lines)`.
pub fn share(script: &ScriptCoverage) -> String {
    let (reached, all) = (script.reached(), script.hits.len());
    let percent = (100 * reached).checked_div(all).unwrap_or(100);
    format!("{percent}% ({reached} of {all} lines)")
}

pub fn coverage_lines(coverage: &Coverage, palette: Palette) -> String {
    let mut text = String::new();
    for (name, script) in &coverage.0 {
        let label = palette.good(format!("{:>12}", "Coverage"));
        let _ = write!(text, "{label} {}: {}", printable(name), share(script));
        let hits = Vec::from_iter(&script.hits);
        let runs = hits.chunk_by(|a, b| (*a.1 == 0) == (*b.1 == 0));
        let range = |run: &[(&usize, &u64)]| match run {
            [(first, _), .., (last, _)] => format!("{first}-{last}"),
            _ => run[0].0.to_string(),
        };
        let unreached = Vec::from_iter(runs.filter(|run| *run[0].1 == 0).map(range));
        if !unreached.is_empty() {
            let _ = write!(text, "; not reached: {}", unreached.join(", "));
        }
        text.push('\n');
    }
    text
}
