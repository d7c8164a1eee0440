//! Records a command.
//!
//! `run` is the way in. It takes the `options`, with those of an earlier scenario from `again`,
//! through the stages of the `recorder`, which puts intercepts in front of the `tools`. In each
//! intercept, `call` logs one call and watches its `effects`. `save` then has the `finished` run go
//! through its `check`, writes the scenario, and gives the `outcome`. The check, like an update, runs
//! the script again as a `probe`.

pub mod again;
pub mod call;
pub mod check;
mod effects;
mod finished;
pub mod options;
pub mod outcome;
pub mod probe;
pub mod recorder;
pub mod run;
mod save;
pub mod tools;
