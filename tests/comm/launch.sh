# shellcheck shell=sh
# `launch RANKS PROGRAM ...` runs single-threaded ranks with Open MPI, however few cores there are.
# A hang counts as a failure.
launch() {
    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
        OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
        ASAN_OPTIONS=detect_leaks=0 \
        timeout 300 mpirun --oversubscribe --bind-to none -n "$@"
}
