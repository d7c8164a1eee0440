//! What cli-replay costs, as ratios to a two-line sh stub that is timed in turn with it.
//!
//! `scripts/bench.sh` runs this with everything to compare against.
//! Arguments choose sections by name.

#[cfg(unix)]
mod growth;
#[cfg(unix)]
mod inside;
#[cfg(unix)]
mod runs;
#[cfg(unix)]
mod sections;
#[cfg(unix)]
mod setup;
#[cfg(unix)]
mod timing;

#[cfg(unix)]
fn main() {
    // Cargo adds `--bench` to the arguments.
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    match arguments.as_slice() {
        [flag, task, count] if flag == inside::FLAG => inside::run(task, count.parse().unwrap()),
        chosen => sections::run(chosen),
    }
}

#[cfg(not(unix))]
fn main() {}
