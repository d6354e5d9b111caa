#!/bin/sh
# check.sh SOURCES BINDIR LIBDIR: uses an installed Ritz as a user would, from another folder.
# shellcheck disable=SC2046,SC2086 # lists of words
set -eu
sources=$1 bindir=$2 libdir=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$sources/examples/first_solve.c" "$sources/examples/poisson.f90" \
    "$sources/tests/installed/CMakeLists.txt" .
export PKG_CONFIG_PATH="$libdir/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"

"$bindir/cg_solve" "$sources/data/poisson.mtx" --json | grep '"converged": *true'

static=--static
if [ -f "$libdir/libritz.so" ]; then
    static=
    $CC $CFLAGS first_solve.c $LDFLAGS $(pkg-config --cflags --libs ritz) \
        -Wl,-rpath,"$libdir" -o pc_shared
fi
if [ -f "$libdir/libritz.a" ]; then
    $CC $CFLAGS first_solve.c $LDFLAGS \
        $(pkg-config --cflags --libs --static ritz | sed s/-lritz/-l:libritz.a/) -o pc_static
fi
if [ -n "$FC" ]; then
    $FC $FFLAGS poisson.f90 $LDFLAGS $(pkg-config --cflags --libs $static ritz-fortran) \
        -Wl,-rpath,"$libdir" -o pc_fortran
fi

if [ -f "$libdir/pkgconfig/ritz-mpi.pc" ]; then
    $CC $CFLAGS "$sources/examples/heat_mpi.c" $LDFLAGS \
        $(pkg-config --cflags --libs $static ritz-mpi) -Wl,-rpath,"$libdir" -o heat_mpi
    # shellcheck source=tests/comm/launch.sh
    . "$sources/tests/comm/launch.sh"
    [ "$(launch 2 ./heat_mpi)" = 0.26420 ]
fi

if command -v cmake >/dev/null; then
    cmake -S . -B . -DRitz_DIR="$libdir/cmake/ritz" >/dev/null
    cmake --build . >/dev/null
else
    echo "skipped: there is no CMake"
fi

for program in pc_* cmake_default cmake_static cmake_fortran; do
    [ -f $program ] || continue
    printed=$(./$program | xargs)
    echo "$program: $printed"
    [ "$printed" = "2.5 4.0 4.5 4.0 2.5" ]
    case $program in *_static) objdump -p $program | grep 'NEEDED.*ritz' && exit 1 ;; esac
done
exit 0
