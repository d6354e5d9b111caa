#!/bin/sh
# The distributed example prints the sum of the discrete sine series, on any number of ranks.
set -eu
# shellcheck source=tests/comm/launch.sh
. "${srcdir:?}/tests/comm/launch.sh"
for ranks in 1 3; do
    test "$(launch $ranks examples/heat_mpi)" = 0.26420
done
