#!/bin/bash
# Installs those of the given Debian or Ubuntu packages that are missing. A name ending in "?" is left out where the
# release does not carry it.
set -euo pipefail

missing=()
for name in "$@"; do
    [[ $(dpkg-query -W -f '${Status}' "${name%\?}" 2>/dev/null) == "install ok installed" ]] || missing+=("$name")
done
((${#missing[@]})) || exit 0

apt=(flock "$0" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
((EUID == 0)) || apt=(sudo "${apt[@]}")
echo "Installing ${missing[*]%\?}"
"${apt[@]}" update
wanted=()
for name in "${missing[@]}"; do
    if [[ $name != *\? ]] || apt-get --simulate install "${name%\?}" &>/dev/null; then
        wanted+=("${name%\?}")
    fi
done
"${apt[@]}" install --yes --no-install-recommends "${wanted[@]}" >/dev/null
