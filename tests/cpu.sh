#!/bin/sh
# The unit tests on the CPU back end.
[ -x tests/unit ] || { echo "install Check and configure again"; exit 1; }
exec tests/unit cpu
