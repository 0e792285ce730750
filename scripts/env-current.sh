#!/usr/bin/env bash
# Build .venv-current, a stand-in for today's QIIME 2 distribution that needs no conda channel:
# rachis (the framework's new name) from PyPI, and q2-types and q2cli from Debian unstable.
set -euo pipefail
source "$(dirname "$0")/common.sh"
take_turns

env=$root/.venv-current
site=$env/lib/python3.12/site-packages
# The newest on PyPI, which has no rachis-cli.
framework=(rachis==2026.4.0 ijson)
# As pinned by QIIME 2 2026.10.
libraries=(numpy==2.4.2 pandas==2.3.3 scipy==1.17.1 scikit-bio==0.7.2 numba==0.68.1
    biom-format==2.1.17 click==8.1.8 parsl==2026.2.23 threadpoolctl==3.8.0 tqdm==4.67.3)

# Before 3.12.3, Python cannot start a thread as it exits. rachis then leaves its cache locked, and
# the next command stalls for three minutes.
is_fit() {
    "$1" -c 'import ensurepip, ssl, sys; sys.exit(sys.version_info < (3, 12, 3))' 2>/dev/null
}

create_env() {
    local python conda
    rm -rf "$env"
    # Try each by running it: pyenv puts a python3.12 on PATH that fails unless it is selected.
    for python in python3.12 "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.12*/bin/python; do
        if is_fit "$python"; then
            "$python" -m venv "$env"
            return
        fi
    done
    for conda in micromamba mamba conda; do
        if have $conda; then
            $conda create --yes --quiet --prefix "$env" --override-channels -c conda-forge \
                'python>=3.12.3,<3.13' pip
            return
        fi
    done
    die "make env-current needs Python 3.12.3 or a later 3.12: on PATH, in pyenv, or through conda."
}

# Download packages of Debian unstable into the working folder, from the mirror that apt uses.
# The system's own sources and package lists are left alone.
download_unstable() {
    local mirror apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list"
        -o Dir::Etc::SourceParts=/dev/null -o Dir::State::Lists="$PWD/lists"
        -o Dir::Cache="$PWD/cache" -o APT::Sandbox::User="$(id -un)")
    # shellcheck disable=SC2016  # apt expands these
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' |
        grep -E '/debian/?$' | sed -n 1p) || die "make env-current needs apt, with a Debian mirror."
    mkdir -p lists/partial cache/archives/partial
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror unstable main" >sources.list
    "${apt[@]}" update
    "${apt[@]}" download "${@/%//unstable}"
}

# Unpacked, not installed: the packages depend on unstable's own Python.
unpack_q2cli_and_types() (
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    download_unstable q2cli q2-types
    for deb in *.deb; do dpkg-deb --extract "$deb" .; done
    cd usr/lib/python3/dist-packages
    # `--parallel` imports a function that rachis has since renamed.
    sed -i 's/\bget_config_from_file\b/load_config_from_file/' q2cli/commands.py
    rm -rf "$site"/{q2cli,q2_types}*
    cp -R ./* "$site"
    "$env/bin/python" -m compileall -qq -x /tests/ "$site"/{q2cli,q2_types}
)

{ is_sound && is_fit "$env/bin/python"; } || create_env
if ! is_done dev; then
    say "Installing q2-condassoc into $env"
    pip_install --editable '.[dev]' "${framework[@]}" "${libraries[@]}"
    unpack_q2cli_and_types
    ln -sf "$root/scripts/qiime2_alias.py" "$site/qiime2.py"
    finish_stand_in
    mark_done dev
fi
need_chromium
