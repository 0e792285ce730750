#!/usr/bin/env bash
# Build .venv-latest, as for someone who uses the Python functions without QIIME 2: the Python of
# .python-version, and the newest release of every library.
set -euo pipefail
source "$(dirname "$0")/common.sh"
take_turns

env=$root/.venv-latest
python=python$(<.python-version)

if ! is_done dev; then
    have "$python" || die "make env-latest needs $python on PATH."
    say "Installing q2-condassoc into $env"
    "$python" -m venv --clear "$env"
    pip_install --editable '.[dev]'
    # lifelines, which only the tests use, would hold pandas below the 3 that users get.
    pip_install --upgrade --no-warn-conflicts pandas
    mark_done dev
fi
need_chromium
