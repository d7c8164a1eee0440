#!/bin/sh
# Fuzzes the parsers. Needs `cargo install --locked cargo-fuzz`.
#
# Usage: fuzz.sh [SECONDS_EACH [TARGET...]]
set -eu
cd "$(dirname "$0")/.."

seconds=${1:-180}
[ $# -eq 0 ] || shift
[ $# -gt 0 ] || set -- pattern regex duration-glob scenario script secrets shell state

for target; do
    mkdir -p "fuzz/corpus/$target"
    [ "$target" != scenario ] || for example in examples/*/scenario.yaml; do
        cp "$example" "fuzz/corpus/scenario/$(basename "$(dirname "$example")")"
    done
    # Without a sanitizer it builds on stable Rust.
    FUZZ_TARGET=$target cargo fuzz run --fuzz-dir fuzz/.crate --sanitizer none parsers \
        "fuzz/corpus/$target" "fuzz/seeds/$target" \
        -- -max_total_time="$seconds" -timeout=10 -max_len=1024
done
