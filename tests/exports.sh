#!/bin/sh
# The shared library has a versioned soname, and exports just what the public headers declare.
set -eu
library=.libs/libritz.so
[ -f $library ] || { echo "skipped: the shared library was not built"; exit 77; }
objdump -p $library | grep -E 'SONAME +libritz\.so\.[0-9]+$'

exported=$(nm -D --defined-only $library | awk '{ print $3 }' | sort)
declared=$(sed -n 's/^RITZ_API [^(]*\(ritz_[a-z0-9_]*\)(.*/\1/p' "${srcdir:?}"/lib/ritz/*.h | sort)
[ -n "$declared" ] && [ "$exported" = "$declared" ] && exit
echo "exported or declared, but not both:"
printf '%s\n' "$exported" "$declared" | sort | uniq -u
exit 1
