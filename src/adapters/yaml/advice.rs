//! Names the everyday cause behind a YAML syntax error.

use super::events::SyntaxError;

pub fn explain_syntax_error(error: &SyntaxError, text: &str) -> String {
    let mut message = format!("invalid YAML: {}", error.problem);
    if let Some((context, began)) = error.context
        && began != error.span.line
    {
        message += &format!(" {context} from line {began}");
    }
    if let Some(advice) = advice(error, text) {
        message += &format!("; {advice}");
    }
    message
}

fn advice(error: &SyntaxError, text: &str) -> Option<&'static str> {
    let number = error.span.line as usize;
    let line = text.lines().nth(number - 1).unwrap_or_default();
    let has_no_break_space = |line: &str| line.contains(":\u{a0}") || line.starts_with('\u{a0}');
    if line.trim_start_matches(' ').starts_with('\t') {
        Some("a tab cannot indent, so use spaces")
    } else if line.starts_with("```") {
        Some("remove the Markdown fence")
    } else if text.lines().take(number).any(has_no_break_space) {
        Some("on or above this line, a no-break space stands where YAML needs a plain one")
    } else if error.problem.contains("unknown escape") {
        Some("in single quotes a backslash is plain text")
    } else if error.problem.contains("control characters") {
        Some("write them as escapes, such as \\e, in double quotes")
    } else if line.contains("{{") {
        Some("text with {{ }} in it needs quotes")
    } else {
        None
    }
}
