#!/usr/bin/env bash
# Builds the wheel and the two npm packages for this machine's platform into dist/.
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

# npm gets its program from the wheel, so that the two cannot differ.
python3 -m zipfile --extract "$scratch"/dist/*.whl "$scratch/wheel"
mkdir -p "$scratch/platform/bin" "$scratch/npm"
cp "$scratch"/wheel/*.data/scripts/cli-replay* "$scratch/platform/bin"
chmod +x "$scratch"/platform/bin/*
cp LICENSE "$scratch/platform"
cp LICENSE integrations/node/{README.md,package.json,*.js,index.d.ts} "$scratch/npm"

cd "$scratch/platform"
version=$(bin/cli-replay --version | cut -d' ' -f2)
system=$(node -p process.platform)
processor=$(node -p process.arch)
echo '{"license": "MIT", "preferUnplugged": true}' >package.json
npm pkg set "name=@cli-replay/$system-$processor" "version=$version" "os[]=$system" "cpu[]=$processor" \
    "description=The cli-replay program for $system-$processor"
npm pack --silent --pack-destination "$scratch/dist" >/dev/null

# This package is the same everywhere, and npm installs only the dependency that suits the machine.
cd "$scratch/npm"
npm pkg delete devDependencies
npm pkg set "version=$version"
for platform in darwin-arm64 darwin-x64 linux-arm64 linux-x64 win32-x64; do
    npm pkg set "optionalDependencies.@cli-replay/$platform=$version"
done
npm pack --silent --pack-destination "$scratch/dist" >/dev/null

mkdir -p "$checkout/dist"
rm -f "$checkout"/dist/cli_replay-*.whl "$checkout"/dist/cli-replay-*.tgz
mv "$scratch"/dist/* "$checkout/dist"
ls "$checkout/dist"
