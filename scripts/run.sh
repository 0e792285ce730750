#!/usr/bin/env bash
# Usage: run.sh [--current | --latest] COMMAND...
# Run a command from the top of the checkout, in the environment of `make env`, `make env-current`
# or `make env-latest`.
set -euo pipefail
source "$(dirname "$0")/common.sh"

env=$(default_env)
if [[ $1 == --current || $1 == --latest ]]; then
    env=$root/.venv-${1#--}
    shift
fi

# The framework keeps its cache's lock in TMPDIR. One left by a killed run would stall every later
# command for minutes, so each run gets a folder of its own.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

PATH=$env/bin:$PATH TMPDIR=$scratch QIIME2_CONFIG=${QIIME2_CONFIG:-$root/scripts/parsl.toml} "$@"
