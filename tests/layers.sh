#!/bin/sh
# Includes run one way: a module may use only those that Makefile.am lists before it. The apps and
# bindings use only the public headers.
set -eu
cd "${srcdir:?}"
modules=$(sed -nE 's,^include (lib|solvers)/([a-z]+)/module.am$,\2,p' Makefile.am | xargs)
grep -rE --include='*.[ch]' --include='*.cc' --include='*.cu' --include='*.cuh' '^#include "' \
    lib solvers apps bindings examples | awk -F '[:"]' -v modules="$modules" '
    BEGIN { for (count = split(modules, names, " "); count; count--) layer[names[count]] = count }
    {
        split($1, source, "/")
        split($3, header, "/")
        used = header[header[1] == "solvers" ? 2 : 1]
        own = source[1] == "lib" || source[1] == "solvers" ? layer[source[2]] : 0
        checked += own > 0
        if (layer[used] > own) { print $1 " includes " $3; failed = 1 }
    }
    END { exit failed || !checked }'
