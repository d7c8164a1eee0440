#!/usr/bin/env bash
# Installs the packages of dist/ away from the checkout, lints their source, and runs their tests.
# Needs Python 3 and npm, and no Rust.
set -euo pipefail
cd "$(dirname "$0")/.."

checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R integrations/python integrations/node examples "$scratch"

cd "$scratch/python"
python3 -m venv "$scratch/venv"
PATH=$scratch/venv/bin:$PATH
pip install --quiet --disable-pip-version-check "$checkout"/dist/*.whl mypy pytest pytest-xdist ruff
ruff check .
ruff format --check .
mypy
pytest -q -n2 tests
# If the plugin failed to intercept, the example must not find the real tool.
printf '#!/bin/sh\nexit 99\n' >"$scratch/venv/bin/kubectl"
chmod +x "$scratch/venv/bin/kubectl"
pytest -q "$scratch/examples/test-runners"

cd "$scratch/node"
npm install --silent --no-package-lock
npx --no-install eslint .
npx --no-install tsc
tools=$PWD/node_modules

mkdir "$scratch/user"
cd "$scratch/user"
cp "$scratch"/node/tests/* .
echo '{}' >package.json
npm install --silent "$checkout"/dist/*.tgz jest@29.7.0 vitest@2.1.9
npx --no-install cli-replay --version
# A lock file that is made here must name the programs of the other platforms too.
grep -q '@cli-replay/darwin-x64' package-lock.json
"$tools/.bin/tsc" --noEmit --strict --module node16 --target es2022 --typeRoots "$tools/@types" usage.mts
node --test session.test.mjs runners.test.mjs
