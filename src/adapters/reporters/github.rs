//! A run of tests for GitHub Actions: an annotation for each failure, and a summary in Markdown.

use super::palette::Palette;
use super::reason::short;
use crate::domain::report::{Suite, TestRecord};
use crate::domain::text::plural;

/// GitHub shows no more annotations for a job, and refuses a summary of over 1 MiB.
const MOST_FAILURES: usize = 50;
const LONGEST_MESSAGE: usize = 4000;

/// `place_of` gives a file's path in the repository.
pub fn annotations(suite: &Suite, place_of: &dyn Fn(&str) -> String) -> String {
    let mut text = String::new();
    for test in suite.failures().take(MOST_FAILURES) {
        let site = site_of(test);
        let (file, line) = match site.as_deref().and_then(|it| it.rsplit_once(':')) {
            Some((file, line)) => (file, format!(",line={line}")),
            None => (&*test.name.file, String::new()),
        };
        let message = format!("{}\n{}", test.error().unwrap_or_default(), test.details());
        let message = &message[..message.floor_char_boundary(LONGEST_MESSAGE)];
        let (file, title) = (property(&place_of(file)), property(&test.name()));
        text += &format!(
            "::error file={file}{line},title={title}::{}\n",
            data(message.trim_end())
        );
    }
    text.extend(
        suite
            .error()
            .map(|error| format!("::error::{}\n", data(error))),
    );
    text
}

/// The first line of a script that went wrong, as in `deploy.sh:42`.
fn site_of(test: &TestRecord) -> Option<String> {
    if let Some(fault) = &test.fault {
        return fault.target.site.as_ref().map(|site| site.at.to_string());
    }
    let report = &test.report;
    let of_mistakes = report.mistakes.iter().map(|it| &it.site);
    let of_refusals = report.refusals.iter().map(|it| &it.site);
    let failed = report.calls.iter().filter(|call| call.error.is_some());
    let mut sites = of_mistakes
        .chain(of_refusals)
        .chain(failed.map(|it| &it.site));
    sites.find_map(|site| site.at.clone())
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn step_summary(suite: &Suite) -> String {
    let outcome = if suite.passed() { "passed" } else { "failed" };
    let mut text = format!(
        "\n### cli-replay {outcome}\n\n{}\n",
        suite.totals(Palette::PLAIN)
    );
    text.extend(suite.error().map(|error| format!("\n{}\n", plain(error))));
    let failed = suite.failures().count();
    if failed > 0 {
        text += "\n| Test | Line | Failure |\n|---|---|---|\n";
    }
    for test in suite.failures().take(MOST_FAILURES) {
        let error = test.error().unwrap_or_default().into();
        let cells = [test.name(), site_of(test).unwrap_or_default(), error];
        text += &format!("| {} |\n", cells.map(|cell| plain(&cell)).join(" | "));
    }
    if failed > MOST_FAILURES {
        text += &format!(
            "\nThe log has {}.\n",
            plural(failed - MOST_FAILURES, "more failure")
        );
    }
    text
}

/// Markdown takes any punctuation after a backslash for itself.
fn plain(text: &str) -> String {
    let mut escaped = String::new();
    for letter in short(text.as_bytes()).chars() {
        if letter.is_ascii_punctuation() && !".,:;/-'()".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}
