//! Fills in the templates of JSON messages.

use bstr::ByteSlice;

use super::error::ReplyError;
use super::render::Rendering;
use crate::domain::conversation::{Dialogue, FillTarget};
use crate::domain::pattern::{Piece, as_template, simple_pieces};
use crate::domain::scenario::Template;
use crate::domain::text::{Bytes, JsonText, json_string};

/// The line that a `send_json` writes.
pub fn render_message(
    rendering: &Rendering,
    dialogue: &Dialogue,
    message: &JsonText,
) -> Result<Bytes, ReplyError> {
    let mut line = String::new();
    for run in message.runs() {
        match serde_json::from_str::<String>(run) {
            Ok(template) if template.contains("{{") => {
                let text = render_into(rendering, dialogue, FillTarget::Text, template.as_bytes())?;
                line.push_str(&json_string(&text.to_str_lossy()));
            }
            _ => line.push_str(run),
        }
    }
    line.push('\n');
    Ok(line.into())
}

/// A template that does more than fill in names does its own escaping.
pub fn render_into(
    rendering: &Rendering,
    dialogue: &Dialogue,
    target: FillTarget,
    template: &[u8],
) -> Result<Bytes, ReplyError> {
    let source = as_template(template).filter(|_| rendering.language == Template::Go);
    let (Some(source), Some(pieces)) = (source, source.and_then(simple_pieces)) else {
        return rendering.text(template);
    };
    let mut filling = dialogue.filling(target, source);
    for piece in pieces {
        match piece {
            Piece::Text(text) => filling.push_text(text.as_bytes()),
            Piece::Variable(name) => {
                filling.push_variable(&rendering.context.variables.current_value(name));
            }
            Piece::Capture(id) => filling.push_capture(&rendering.capture(id)?.unwrap_or_default()),
        }
    }
    Ok(filling.finish())
}
