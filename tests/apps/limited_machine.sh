#!/bin/sh
# The apps with too little address space, and with a GPU that they cannot use.
# shellcheck source=tests/apps/harness.sh
. "${srcdir:?}/tests/apps/harness.sh"

# 127: the shared libraries do not fit. AddressSanitizer cannot start under any of these limits.
limited() {
    # shellcheck disable=SC3045 # dash and bash have it
    (ulimit -v "$(($1 * 1024))" && shift && exec timeout -s KILL 60 "$@" >out 2>err)
}
if limited 4096 lanczos_eigs --version; then
    export OMP_NUM_THREADS=2 OPENBLAS_NUM_THREADS=2
    for megabytes in 120 160 200 240 280 360 440 520 600 680 760; do
        for app in cg_solve lanczos_eigs; do
            limited $megabytes $app "$data/poisson.mtx" --device cpu
            status=$?
            case $status in
            0 | 3 | 127) ;;
            *) fail "$app ended with $status in $megabytes MB" ;;
            esac
        done
    done

    # The backward error needs more memory than the solve, and must not make it fail.
    export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
    expect 0 "" mtx_tool make poisson 70 large.mtx
    set -- cg_solve large.mtx --precond jacobi --tol 0.5 --device cpu -o /dev/null
    for megabytes in $(seq 120 5 400); do
        limited "$megabytes" "$@" || continue
        limited $((megabytes + 1)) "$@" --json || fail "--json failed in $megabytes + 1 MB"
        holds out '"backward_error": '
        break
    done
fi

# These two settings leave the driver no kernel image that it may load.
if cg_solve A.mtx b.mtx --device gpu >out 2>err; then
    export CUDA_FORCE_PTX_JIT=1 CUDA_DISABLE_PTX_JIT=1 CUDA_CACHE_DISABLE=1
    expect 0 'cpu (this build of Ritz cannot run on' cg_solve A.mtx b.mtx -o x.mtx
    array_is x.mtx 1 2 3
    expect 3 'cannot run on' cg_solve A.mtx b.mtx --device gpu
fi
