#!/bin/sh
# Installs in each way that the manual gives, and runs an example with the result, away from the checkout.
set -eu
cd "$(dirname "$0")/.."

checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Debug builds in shared folders keep this short; the flags that differ are the linker's.
install() {
    rm -rf "$scratch/root"
    cargo install --quiet --debug --locked --root "$scratch/root" --target-dir "$checkout/target" "$@"
    (cd "$scratch" && root/bin/cli-replay exec example/scenario.yaml -- example/apply.sh)
}

cp -R examples/terraform-plan "$scratch/example"
# The example is about terraform, so a stand-in guards against a broken intercept.
mkdir "$scratch/guard"
printf '#!/bin/sh\nexit 99\n' >"$scratch/guard/terraform"
chmod +x "$scratch/guard/terraform"
PATH=$scratch/guard:$PATH

install --path .
cargo package --quiet --locked --no-verify --allow-dirty --target-dir "$scratch"
cd "$scratch"
tar -xzf package/cli-replay-*.crate
install --path cli-replay-*/
install --git "file://$checkout"
