#!/bin/sh
# Each public header compiles alone, as strict C99 and C++11, and so do the macros that make views.
set -eu
strict="-pedantic -Wall -Wextra -Werror -fsyntax-only -I${srcdir:?}/lib"
both() {
    # shellcheck disable=SC2086 # lists of words
    echo "$1" | $CC -x c -std=c99 $strict - && echo "$1" | $CXX -x c++ -std=c++11 $strict -
}
for header in "$srcdir"/lib/ritz/*.h; do
    both "#include <ritz/${header##*/}>"
    grep -q "ritz/${header##*/}" "$srcdir/lib/ritz.h" || { echo "ritz.h lacks $header"; exit 1; }
done
both '#include <ritz.h>
ritz_dense view(const float *x) { return ritz_vector(x, 3); }'
