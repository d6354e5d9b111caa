#!/bin/sh
# The same on GPUs: through NCCL while each rank has its own, and else through MPI.
set -eu
# shellcheck source=tests/comm/launch.sh
. "${srcdir:?}/tests/comm/launch.sh"
for ranks in 1 2 4; do
    launch $ranks tests/comm/unit gpu
done
