#!/usr/bin/env bash
# Builds the crate, the wheel and the npm package, installs each outside the checkout, and scans with it.
# The install from git takes the last commit.
set -euo pipefail
cd "$(dirname "$0")/.."
repository=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=$repository/target GAPSCAN_CACHE_DIR=$scratch/cache
cp -r fixtures/shop "$scratch/shop"

scans() {
  (cd "$scratch/shop" && "$2" scan && "$2" report | grep -c '</html>') | grep '% tested' | sed "s/^/$1: /"
  status=0
  "$2" check --root "$scratch/shop" --max-gaps 0 >/dev/null || status=$?
  [ "$status" = 3 ]
}

cargo package --quiet --locked --allow-dirty --no-verify
tar -xzf target/package/gapscan-*.crate -C "$scratch"
cargo install --quiet --locked --path "$scratch"/gapscan-* --root "$scratch/crate"
scans crate "$scratch/crate/bin/gapscan"

cargo install --quiet --locked --git "file://$repository" --root "$scratch/git" gapscan
scans git "$scratch/git/bin/gapscan"

python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" wheel --quiet --disable-pip-version-check --wheel-dir "$scratch/wheels" .
"$scratch/venv/bin/pip" install --quiet --disable-pip-version-check --no-index "$scratch"/wheels/gapscan-*.whl
scans wheel "$scratch/venv/bin/gapscan"

scripts/pack_npm.py "$scratch/packs" "$(node -p 'process.platform + "-" + process.arch')=$scratch/venv/bin/gapscan"
npm install --silent --offline --prefix "$scratch/npm" "$scratch"/packs/*.tgz
scans npm "$scratch/npm/node_modules/.bin/gapscan"
