#!/bin/sh
# Runs the benchmark with everything that it compares against. Arguments choose sections by name.
# Needs npm, for bats-mock. Without this script, `cargo bench` measures the rest.
set -eu
cd "$(dirname "$0")/.."

tools=$PWD/target/bench
npm install --silent --ignore-scripts --no-package-lock --prefix "$tools" bats-mock@1.2.5

# RUSTFLAGS overrides .cargo/config.toml, which `cargo install --git` does not read either.
RUSTFLAGS='' cargo install --quiet --locked --force --path . --root "$tools" --target-dir "$tools/build"

BENCH_BATS_MOCK=$tools/node_modules/bats-mock/binstub BENCH_DYNAMIC_BINARY=$tools/bin/cli-replay \
    cargo bench --locked --bench speed -- "$@"
