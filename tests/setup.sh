# shellcheck shell=bash
# Installs packages and builds forge. Sourced by tests/run and configs/demo/run.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Installs those of the build's packages, and of the arguments, that are missing.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu: docs/install.md lists what must be installed."
        return
    fi
    local package missing=() sudo=()
    for package in ca-certificates cmake gcc git libc6-dev make pkg-config libcjson-dev libcsv-dev \
        libexpat1-dev libgit2-dev libglib2.0-dev libpcre2-dev libsqlite3-dev libyaml-dev "$@"; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing missing packages: ${missing[*]}"
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" bash -ec "$(declare -f install_quietly); install_quietly ${missing[*]}"
}

# The tests start servers of their own, so the system's neither start now nor at the next boot.
install_quietly() {
    local policy=/usr/sbin/policy-rc.d package
    if [ ! -e $policy ]; then
        trap 'rm /usr/sbin/policy-rc.d' EXIT
        printf '#!/bin/sh\nexit 101\n' >$policy
        chmod +x $policy
    fi
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
    for package in "$@"; do
        case $package in
        openssh-server) systemctl --quiet --root=/ disable ssh.service ssh.socket ;;
        postgresql-common) systemctl --quiet --root=/ disable postgresql.service ;;
        munge | slurmctld | slurmd) systemctl --quiet --root=/ disable "$package.service" ;;
        esac
    done
}

# build_forge FOLDER [CMAKE_OPTION...]
build_forge() {
    local folder=$root/$1
    shift
    echo "Building in $folder"
    cmake -S "$root" -B "$folder" -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF "$@" >/dev/null
    cmake --build "$folder" --parallel "$(nproc)"
}
