#!/usr/bin/env bash
# Builds the wheel and the npm package for this machine's platform into dist/.
#
# Usage: package.sh [--debug]
# Needs Rust, Python 3 and npm. With --debug the program is not optimised, and builds much sooner.
set -euo pipefail
cd "$(dirname "$0")/.."

case ${1-} in
"") profile=release ;;
--debug) profile=dev ;;
*)
    echo "usage: package.sh [--debug]" >&2
    exit 1
    ;;
esac

checkout=$PWD
tools=$checkout/target/packaging
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if ! command -v maturin >/dev/null; then
    [ -d "$tools" ] || python3 -m pip install --quiet --target "$tools" 'maturin>=1.9,<2'
    PATH=$tools/bin:$PATH
fi

(cd integrations/python && maturin build --locked --profile "$profile" --out "$scratch/dist")

# The npm package takes its program from the wheel, so that the two cannot differ.
python3 -m zipfile --extract "$scratch"/dist/*.whl "$scratch/wheel"
mkdir -p "$scratch/npm/bin"
cp "$scratch"/wheel/*.data/scripts/cli-replay* "$scratch/npm/bin"
chmod +x "$scratch"/npm/bin/*
cp LICENSE integrations/node/{README.md,package.json,index.js,index.d.ts,protocol.js} "$scratch/npm"

cd "$scratch/npm"
version=$(bin/cli-replay --version | cut -d' ' -f2)
system=$(node -p process.platform)
processor=$(node -p process.arch)
npm pkg delete devDependencies
npm pkg set "version=$version" "os[]=$system" "cpu[]=$processor" "bin.cli-replay=$(echo bin/*)"
mv "$(npm pack --silent)" "$scratch/dist/cli-replay-$version-$system-$processor.tgz"

mkdir -p "$checkout/dist"
rm -f "$checkout"/dist/cli_replay-*.whl "$checkout"/dist/cli-replay-*.tgz
mv "$scratch"/dist/* "$checkout/dist"
ls "$checkout/dist"
