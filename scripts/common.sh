# shellcheck shell=bash
# Shared by the set-up scripts. Sourcing this file moves to the top of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
root=$(pwd -P)

say() { printf '==> %s\n' "$*" >&2; }
die() { printf '%s\n' "$@" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

# Print the active QIIME 2 environment, or else .venv. The environments that these scripts build
# hold a file named `stand-in`, and never count as active.
default_env() {
    local prefix
    for prefix in "${VIRTUAL_ENV:-}" "${CONDA_PREFIX:-}"; do
        if [[ $prefix && -x $prefix/bin/qiime && ! -e $prefix/stand-in ]]; then
            echo "$prefix"
            return
        fi
    done
    echo "$root/.venv"
}

# Wait for any other run of the calling script.
take_turns() {
    if have flock; then
        exec 9<"scripts/${0##*/}"
        flock 9
    fi
}

# --- Debian packages

as_root() {
    if ((EUID == 0)); then "$@"; else have sudo && sudo "$@"; fi
}

apt_has() {
    local package
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || return
    done
}

apt_install() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    have apt-get || return
    say "Installing Debian packages: $*"
    # Finish any interrupted install. Neither that nor one unreachable source need stop this one.
    as_root env DEBIAN_FRONTEND=noninteractive dpkg --configure -a || true
    as_root "${apt[@]}" update || true
    as_root "${apt[@]}" install --no-install-recommends "$@" >/dev/null
}

need_chromium() {
    have chromium || apt_install chromium || say "The report's browser tests need chromium on PATH."
}

# --- The environment in $env

# A step is done when its stamp holds the checksum of all that decides what gets installed.
fingerprint() {
    echo "$root" | cat - pyproject.toml setup.py package.json .python-version scripts/{common,env*}.sh | cksum
}
is_done() { [[ $(cat "$env/var/q2-condassoc/$1" 2>/dev/null) == "$(fingerprint)" ]]; }
mark_done() { mkdir -p "$env/var/q2-condassoc" && fingerprint >"$env/var/q2-condassoc/$1"; }

pip_install() { "$env/bin/python" -m pip install --quiet --disable-pip-version-check "$@"; }

# False for a stand-in whose first build was cut short, or whose Python has gone.
is_sound() { [[ -e $env/stand-in && -x $env/bin/python ]]; }

# The last step in building a stand-in: give it a `qiime` command and mark it as whole.
finish_stand_in() {
    printf '#!/usr/bin/env bash\nexec %q %q "$@"\n' \
        "$env/bin/python" "$root/scripts/run_qiime.py" >"$env/bin/qiime"
    chmod +x "$env/bin/qiime"
    touch "$env/stand-in"
}
