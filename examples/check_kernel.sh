#!/bin/sh
# The example with a CUDA kernel. Skipped where there is no GPU.
[ -x examples/kernel ] || exit 77
printed=$(examples/kernel) || exit
test "$(echo "$printed" | xargs)" = "2.5 4 4.5 4 2.5"
