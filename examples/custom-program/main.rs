//! `cli-replay` with one more backend and one more report format, built on the public API alone.
//!
//! ```sh
//! cargo run --example cli-replay-custom -- exec --state-backend log --format tap SCENARIO -- COMMAND
//! ```

mod log_backend;
mod tap_reporter;

fn main() {
    let program = cli_replay::Program::new()
        .with_backend(log_backend::LogBackend)
        .with_reporter(tap_reporter::TapReporter);
    std::process::exit(program.run(std::env::args_os()));
}
