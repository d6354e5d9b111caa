#!/bin/sh
# The tests of distributed matrices, on 1 to 4 CPU ranks.
set -eu
# shellcheck source=tests/comm/launch.sh
. "${srcdir:?}/tests/comm/launch.sh"
for ranks in 1 2 3 4; do
    launch $ranks tests/comm/unit cpu
done
