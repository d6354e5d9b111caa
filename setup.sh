#!/bin/sh
# Installs what is missing on Debian or Ubuntu, then configures and builds. Arguments go to
# configure. The CUDA Toolkit is used if it is there, but not installed.
set -eu
cd "$(dirname "$0")"

missing=
for package in build-essential autoconf automake libtool pkg-config check libopenblas-dev \
    liblapacke-dev libarchive-dev zlib1g-dev ${RITZ_MORE_PACKAGES:-}; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
if [ -n "$missing" ]; then
    as_root=
    [ "$(id -u)" -eq 0 ] || as_root=sudo
    $as_root apt-get update -q
    # shellcheck disable=SC2086 # a list of words
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -q -y $missing
fi

if [ $# -gt 0 ] || [ ! -f Makefile ]; then
    ./configure "$@"
fi
make -j"$(nproc)"
