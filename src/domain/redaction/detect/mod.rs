//! Finds a `secret` by its form or its surroundings.
//!
//! `detectors` runs the default rules: `generated`, `private_keys`, `credentials` and `tokens`
//! go by form, and `assignments`,
//! `documents`, `tables` and `phrases` by the `labels` beside a value. `arguments` and
//! `credential_commands` go by the call. `values` tells whether a text could be a secret at all, and
//! `containers` opens archives and UTF-16.

pub mod arguments;
pub mod assignments;
pub mod base64_text;
pub mod containers;
pub mod credential_commands;
pub mod credentials;
pub mod detectors;
pub mod documents;
pub mod generated;
pub mod json_fields;
pub mod labels;
pub mod leaves;
pub mod opaque;
pub mod outline;
pub mod phrases;
pub mod private_keys;
pub mod randomness;
pub mod secret;
pub mod simplified;
pub mod tables;
pub mod tokens;
pub mod value_bounds;
pub mod values;
pub mod variables;
