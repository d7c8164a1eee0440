//! The pattern language of criteria, and the templates of responses.

mod bindings;
mod checkpoints;
mod data;
mod ends;
mod error;
mod expression;
mod fill;
mod json;
mod lookalikes;
mod program;
mod scope;
mod search;
mod syntax;
mod template;
#[cfg(test)]
mod tests;
mod tried;
mod variables;

pub use bindings::Captures;
pub use data::{DataDifference, YamlReader, data_difference, read_data};
pub use error::MatchError;
pub use fill::{filled_along, filled_in, given_text};
pub use json::{JsonDifference, JsonPath, compare, patterns_in};
pub use lookalikes::lookalikes;
pub use scope::{Scope, without_line_end_differences};
pub use syntax::{
    ANY, ESCAPED_BRACES, Part, REST, SECRET_PREFIX, escaped, has_braces, is_literal, is_rest,
    parse, secret_name, unpadded,
};
pub use template::{Piece, References, TemplateSyntax, as_template, simple_pieces};
pub use variables::{Variables, is_declared};
