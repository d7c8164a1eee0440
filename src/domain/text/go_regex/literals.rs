//! Finds the text that every match of a regex holds.

use regex_syntax::hir::{Hir, HirKind};

use super::translate::translate;

/// There may be more such text than this finds. A regex that cannot be read has none.
pub fn required_literals(source: &str) -> Vec<Vec<u8>> {
    let mut literals = Vec::new();
    if let Ok(translated) = translate(source)
        && let Ok(expression) = regex_syntax::parse(&translated)
    {
        gather(&expression, &mut literals);
    }
    literals
}

fn gather(expression: &Hir, literals: &mut Vec<Vec<u8>>) {
    match expression.kind() {
        HirKind::Literal(literal) => {
            // U+FFFD also stands for any stray byte, so a match need not hold it.
            let text = String::from_utf8_lossy(&literal.0);
            let pieces = text.split(char::REPLACEMENT_CHARACTER);
            literals.extend(pieces.map(Vec::from));
        }
        HirKind::Concat(parts) => {
            for part in parts {
                gather(part, literals);
            }
        }
        HirKind::Capture(group) => gather(&group.sub, literals),
        HirKind::Repetition(repeated) if repeated.min > 0 => gather(&repeated.sub, literals),
        _ => {}
    }
}
