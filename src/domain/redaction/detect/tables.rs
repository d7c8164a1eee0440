//! Secrets in the tables that az, aws and vault print.

use std::ops::Range;

use bstr::ByteSlice;

use super::labels::{is_descriptive, label_of};
use super::leaves;
use super::secret::{Secret, SecretOrigin};
use super::values::{fits, span_of};

const LONGEST_HEADER: usize = 8 << 10;
const STORED: SecretOrigin = SecretOrigin::Credential("a value from a secret store");

/// The secrets below a name, if it heads a column.
pub fn column(text: &[u8], name: Range<usize>) -> Vec<Secret> {
    let word = &text[name.clone()];
    // Headings are capitalised, which spares most names the search for a table.
    if !word[0].is_ascii_uppercase() {
        return Vec::new();
    }
    let mut cells = cells_below(text, &name).unwrap_or_default();
    cells.retain(|cell| label_of(word).is_some_and(|label| fits(label, cell)));
    let secret = |cell| Secret::new(span_of(text, cell), SecretOrigin::named(word));
    cells.into_iter().map(secret).collect()
}

/// A heading has a rule under it, and either bars or the gaps in that rule set its column apart.
pub fn cells_below<'a>(text: &'a [u8], name: &Range<usize>) -> Option<Vec<&'a [u8]>> {
    let after = &text[name.end..];
    if !matches!(after, [b' ' | b'\r' | b'\n', ..]) {
        return None;
    }
    let below = &after[after[..after.len().min(LONGEST_HEADER)].find_byte(b'\n')? + 1..];
    if !matches!(
        below,
        [b'-' | b'+', b'-', ..] | [b'|', b'+' | b'|' | b'-', ..]
    ) {
        return None;
    }
    let mut lines = below.lines();
    let rule = lines.next().filter(|line| is_rule(line))?;
    let rows = lines.take_while(|line| !is_rule(line));
    let start = name.start
        - text[..name.start]
            .rfind_byte(b'\n')
            .map_or(0, |end| end + 1);
    let left = &text[name.start - start..name.start];
    if left.contains(&b'|') {
        let index = left.find_iter("|").count();
        let cells = rows.filter_map(|row| row.split_str("|").nth(index));
        return Some(cells.map(<[u8]>::trim_ascii).collect());
    }
    if start > 0 && rule.get(start - 1) != Some(&b' ') {
        return None;
    }
    let end = rule
        .get(start..)?
        .find_byte(b' ')
        .map_or(usize::MAX, |width| start + width);
    let cells = rows.filter_map(|row| row.get(start..end.min(row.len())));
    Some(cells.map(<[u8]>::trim_ascii).collect())
}

fn is_rule(line: &[u8]) -> bool {
    line.iter().all(|byte| b"-+| ".contains(byte))
}

/// The rows of the first `Key  Value` table from this place on.
pub fn vault_rows(text: &[u8], from: usize) -> Vec<Secret> {
    let mut lines = text[from..].lines();
    let mut secrets = Vec::new();
    if !lines.by_ref().take(3).any(|line| line.starts_with(b"--- ")) {
        return secrets;
    }
    for (name, value) in lines.map_while(|line| line.split_once_str("  ")) {
        if !is_descriptive(name) {
            secrets.extend(leaves::within(
                text,
                span_of(text, value.trim_ascii()),
                &STORED,
            ));
        }
    }
    secrets
}

/// In the text output of Parameter Store, the value follows its type.
pub fn parameter_value(text: &[u8], at: usize) -> Vec<Secret> {
    let Some(rest) = text[at..].strip_prefix(b"SecureString\t") else {
        return Vec::new();
    };
    let value = &rest[..rest.find_byteset("\t\n").unwrap_or(rest.len())];
    leaves::within(text, span_of(text, value), &STORED)
}
