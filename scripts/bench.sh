#!/bin/sh
# Runs the benchmark with everything that it compares against. Arguments choose sections by name.
# Needs npm, for bats-mock. Without this script, `cargo bench` measures the rest.
set -eu
cd "$(dirname "$0")/.."

tools=$PWD/target/bench
npm install --silent --ignore-scripts --no-package-lock --prefix "$tools" bats-mock@1.2.5

cargo install --quiet --locked --force --path . --root "$tools/static"
# RUSTFLAGS and LIBSQLITE3_FLAGS override .cargo/config.toml, which `cargo install --git` does not read either.
RUSTFLAGS='' LIBSQLITE3_FLAGS='' \
    cargo install --quiet --locked --force --path . --root "$tools/dynamic" --target-dir "$tools/build"

# Linux starts a program faster while it is cached from being written. Users mostly have it read from disk.
if [ "$(uname)" = Linux ]; then
    for program in "$tools/static/bin/cli-replay" "$tools/dynamic/bin/cli-replay"; do
        sync "$program"
        dd if="$program" iflag=nocache count=0 status=none
    done
fi

# The harness only starts and times processes, so it is spared a third optimised build.
export BENCH_BINARY="$tools/static/bin/cli-replay" BENCH_DYNAMIC_BINARY="$tools/dynamic/bin/cli-replay"
export BENCH_BATS_MOCK="$tools/node_modules/bats-mock/binstub"
cargo bench --quiet --locked --profile dev --bench speed -- "$@"
