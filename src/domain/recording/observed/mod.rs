//! What a recorder gathers: each `call`, its `effects` on files and their `timeline`, and the
//! script's own `activity`.

pub mod activity;
pub mod call;
pub mod default_names;
pub mod effects;
pub mod timeline;
pub mod value;
