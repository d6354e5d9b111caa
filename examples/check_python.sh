#!/bin/sh
# The example in Python. Skipped unless pip has installed the package, and SciPy.
python3 -c 'import ritz, scipy; ritz.solve' || exit 77
printed=$(python3 "${srcdir:?}/examples/membrane.py") || exit
test "$(echo "$printed" | xargs)" = "0.0736 2.0 5.0 5.0"
