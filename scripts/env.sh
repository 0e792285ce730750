#!/usr/bin/env bash
# Install the plugin, editable, into the active QIIME 2 environment. Without one, build .venv on
# Debian 12's QIIME 2 2022.11, the oldest that we support. With --dev, add the tools for the checks.
set -euo pipefail
source "$(dirname "$0")/common.sh"
take_turns

env=$(default_env)
step=plugin package=.
if [[ ${1:-} == --dev ]]; then step=dev package='.[dev]'; fi

need_debian_qiime() {
    # Without OpenBLAS, matrix products may get the slow reference library.
    local packages=(qiime q2cli q2-types libopenblas0-pthread python3-venv)
    apt_has "${packages[@]}" && return
    grep -qsx VERSION_CODENAME=bookworm /etc/os-release && apt_install "${packages[@]}" && return
    die "q2-condassoc needs QIIME 2. No environment is active, and Debian's could not be installed." \
        "Do one of these, then run make again:" \
        "  - install QIIME 2 (https://library.qiime2.org/quickstart) and 'conda activate' it;" \
        "  - on Debian 12, as root: apt-get install ${packages[*]}"
}

# Install the package and any further requirements, with numpy, pandas and scipy held where they are.
install_plugin() {
    local held
    say "Installing q2-condassoc into $env"
    held=$("$env/bin/python" -m pip list --format=freeze | grep -E '^(numpy|pandas|scipy)==')
    # shellcheck disable=SC2086  # one requirement a word
    pip_install --editable "$package" $held "$@"
}

# The linter and formatter of the report's scripts.
need_biome() {
    is_done biome && [[ -d node_modules ]] && return
    have npm || die "The report's linter needs Node.js 26, with its npm on PATH."
    say "Installing Biome into node_modules"
    npm install --loglevel error --engine-strict --ignore-scripts --no-package-lock --no-audit --no-fund
    mark_done biome
}

# The report's tests also run in Firefox, and read its printed pages back.
need_firefox_and_pdftotext() {
    have firefox-esr && have pdftotext && return
    apt_install firefox-esr poppler-utils ||
        say "Some of the report's tests need firefox-esr and pdftotext on PATH."
}

# q2cli notices a new version of a plugin, but not an edit.
refresh_q2cli() {
    local stamp=$env/var/q2-condassoc/q2cli
    if ! is_done q2cli || [[ $(find q2_condassoc -name '*.py' -newer "$stamp") ]]; then
        "$env/bin/qiime" dev refresh-cache
        mark_done q2cli
    fi
}

if [[ $env == "$root/.venv" ]]; then
    need_debian_qiime
    is_sound || /usr/bin/python3 -m venv --clear --system-site-packages "$env"
    if ! is_done $step; then
        # Debian's scikit-bio takes minutes to read a large tree, and its coverage breaks numba.
        install_plugin 'scikit-bio>=0.7,<0.8' 'coverage>=7.6.1'
        finish_stand_in
    fi
else
    is_done $step || install_plugin
    refresh_q2cli
fi
mark_done plugin
mark_done $step

if [[ $step == dev ]]; then
    need_biome
    need_chromium
    need_firefox_and_pdftotext
fi
