#!/bin/sh
# Runs each example, and compares what it prints with the exact answer.
set -e
expect() {
    printed=$("examples/$1")
    printed=$(echo "$printed" | xargs)
    test "$printed" = "$2" || { echo "$1 printed: $printed"; exit 1; }
}
expect csrmm "1 3 6 12 10 22"
expect first_solve "2.5 4.0 4.5 4.0 2.5"
expect heat 0.47901 # the sum of the discrete sine series
expect matrix_free "2.5 4 4.5 4 2.5"
expect preconditioner 0.125000
expect vibration "1.000 2.000 3.000"
[ -z "$FC" ] || expect poisson "2.5 4.0 4.5 4.0 2.5"
