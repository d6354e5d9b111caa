#!/usr/bin/env bash
# Runs the commands behind docs/performance.md. Start it in the build directory.
set -uo pipefail
here=$(dirname "$0")
sections=(solve step products eigenvalues repeated files cpu ranks survey)

usage() {
    cat <<END
Usage: $0 [--dry-run] [SECTION...]
Sections: ${sections[*]}. By default all run.

SUITE   a directory with small/, medium/, large/ and applications/, which hold NAME.petsc (a matrix
        and then b) and NAME_xyz.mtx. Without it, standard problems are made in TMPDIR.
PYTHON  an interpreter with ritz, SciPy and the baselines; by default python3

A failing command does not stop the run, but makes the exit status 1.
END
}

# For each size, the standard problems that stand in for a suite.
declare -A standard=(
    [small]="poisson:21 diffusion:21 poisson2d:101 elasticity:7"
    [medium]="poisson:67 diffusion:67 poisson2d:549 elasticity:19"
    [large]="poisson:171 diffusion:171 poisson2d:2237 elasticity:45"
)

run() {
    printf '\n$ %s\n' "$*"
    $dry_run || "$@" || failures+=("$*")
}

bench() { run bench/bench "$@"; }
script() { run "${PYTHON:-python3}" "$here/$1" "${@:2}"; }

# make_problem NAME:SIZE FILE. PETSc's header has the rows in its second word.
make_problem() {
    local rows
    apps/mtx_tool make "${1%:*}" "${1#*:}" "$2" || return
    rows=$(od --endian=big -An -td4 -j4 -N4 "$2")
    awk -v n="$rows" 'BEGIN { print "%%MatrixMarket matrix array real general"; print n, 1
                              srand(1); while (n--) print rand() - 0.5 }' |
        apps/mtx_tool convert - "$scratch/b.petsc" && cat "$scratch/b.petsc" >>"$2"
}

# problems SIZE [PREFIX...] sets `files`: those whose names start with a PREFIX, or else all.
problems() {
    local directory=${SUITE:-$scratch}/$1 problem
    if [[ -z ${SUITE:-} && ! -d $directory ]]; then
        mkdir "$directory"
        for problem in ${standard[$1]:-}; do
            if $dry_run; then
                touch "$directory/${problem%:*}.petsc"
            else
                make_problem "$problem" "$directory/${problem%:*}.petsc" || failures+=("$problem")
            fi
        done
    fi
    files=()
    for problem in "${@:2}"; do
        files+=("$directory/$problem"*.petsc)
    done
    ((${#files[@]})) || files=("$directory"/*.petsc)
    ((${#files[@]})) || { printf '\nNo %s problems: left out.\n' "$1" && false; }
}

section_solve() {
    problems large && bench solve,update "${files[@]}" && bench solve --precond amg "${files[@]}"
    problems medium && bench solve "${files[@]}" && bench solve --precond amg "${files[@]}"
    problems applications && bench choice "${files[@]}"
}

section_step() {
    if problems large; then
        bench step,spmv "${files[@]}"
        bench step,spmv --products 1000 "${files[@]}"
        bench spmv --products 1000 --type float "${files[@]}"
        bench spmv --products 1000 --type complex-double "${files[@]}"
    fi
    problems medium && bench step "${files[@]}"
    problems small && bench step "${files[@]}"
    problems applications && bench spmv --products 1000 "${files[@]}"
}

section_products() {
    problems large && bench spmm,once "${files[@]}"
    bench band,huge
}

section_eigenvalues() {
    for size in large medium; do
        problems $size && bench eigs "${files[@]}" && script eigs_peer.py "${files[@]}"
    done
    problems large tet && bench eigs --products 1000 "${files[@]}"
}

section_repeated() {
    problems large tet && bench columns "${files[@]}"
    problems medium tet && bench shifts,window "${files[@]}"
    bench batch poisson2d:10
    problems large && script python_peer.py "${files[@]}"
}

section_files() {
    problems large tet_poisson || return
    local text=$scratch/A.mtx
    run apps/mtx_tool convert "${files[0]}" "$text"
    run apps/cg_solve "$text" -o "$scratch/x.mtx"
    script files_peer.py "$text"
    run taskset -c 0-1 apps/cg_solve "$text" -o "$scratch/x.mtx"
    run taskset -c 0-1 "${PYTHON:-python3}" "$here/files_peer.py" "$text"
}

section_cpu() {
    for size in small medium; do
        problems $size || continue
        script cpu_peer.py solve "${files[@]}"
        script cpu_peer.py product "${files[@]}"
        script cpu_peer.py largest --limit 300 "${files[@]}"
        script cpu_peer.py smallest "${files[@]}"
    done
}

# spread THREADS RANKS [OPTION...]
spread() {
    run env OMP_NUM_THREADS="$1" mpirun --oversubscribe --bind-to none -n "$2" \
        bench/ranks "${@:3}" "${files[@]}"
}

section_ranks() {
    [[ -x bench/ranks ]] || $dry_run || { echo "Skipped: this build has no MPI." && return; }
    for ranks in 1 4 16; do
        problems medium poisson tet && spread $((16 / ranks)) $ranks --cpu --precond amg --runs 1
        problems large poisson tet_elastic && spread $((16 / ranks)) $ranks --cpu --precond amg --runs 1
    done
    problems large diffusion && spread 8 1 --cpu --alone --runs 1 && spread 1 8 --cpu --runs 1
    problems large diffusion tet_elastic graph && spread 1 1 --alone && spread 1 1
    problems medium diffusion && spread 1 2
}

section_survey() {
    run bench/survey
    script survey.py
}

dry_run=false chosen=() failures=()
for word in "$@"; do
    if [[ $word == --dry-run ]]; then
        dry_run=true
    elif [[ $word == --help ]]; then
        usage && exit
    elif declare -F "section_$word" >/dev/null; then
        chosen+=("$word")
    else
        usage >&2 && exit 2
    fi
done
((${#chosen[@]})) || chosen=("${sections[@]}")
[[ -x apps/mtx_tool ]] || { echo "$0: start it in the directory of a finished build" >&2 && exit 2; }

shopt -s nullglob
scratch=$(mktemp -d) || exit 2
trap 'rm -r "$scratch"' EXIT
for section in "${chosen[@]}"; do
    printf '\n== %s\n' "$section"
    if [[ " files cpu ranks survey " == *" $section "* || -x bench/bench ]] || $dry_run; then
        "section_$section"
    else
        echo "Skipped: this build has no CUDA."
    fi
done
((${#failures[@]} == 0)) || { echo && printf 'Failed: %s\n' "${failures[@]}" && exit 1; }
