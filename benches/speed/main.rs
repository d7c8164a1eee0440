//! What cli-replay costs, as ratios to a two-line sh stub that is timed in turn with it.
//!
//! `scripts/bench.sh` runs this with everything to compare against. Arguments choose sections by name.

#[cfg(unix)]
mod inside;
#[cfg(unix)]
mod sections;
#[cfg(unix)]
mod timing;

fn main() {
    #[cfg(unix)]
    match &Vec::from_iter(
        std::env::args()
            .skip(1)
            .filter(|argument| argument != "--bench"),
    )[..]
    {
        [flag, task @ ..] if flag == inside::FLAG => inside::run(task),
        chosen => sections::run(chosen),
    }
}
