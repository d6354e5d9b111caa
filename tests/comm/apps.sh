#!/bin/sh
# cg_solve and lanczos_eigs under mpirun.
# shellcheck source=tests/comm/launch.sh
. "${srcdir:?}/tests/comm/launch.sh"
# shellcheck source=tests/apps/harness.sh
. "${srcdir:?}/tests/apps/harness.sh"
export OMPI_MCA_pml=ob1 # spares each start the search for a network

# on RANKS COMMAND...: ends with the status that all ranks ended with. They keep it from mpirun,
# which would take seconds to clear up.
on() {
    count=$1
    shift
    rm -f statuses
    # shellcheck disable=SC2016
    launch "$count" sh -c '"$@"; echo $? >>statuses' sh "$@" </dev/null || return 98
    [ "$(grep -cx "$(head -1 statuses)" statuses)" = "$count" ] || return 99
    return "$(head -1 statuses)"
}

once() {
    [ "$(grep -cF -- "$2" "$1")" = 1 ] || fail "$1 does not say \"$2\" once"
}

numbers() {
    grep -v '^[%#]' "$1" | sed 1d | xargs
}

values_are() {
    { echo size; awk '!/^#/ { print $1 }' out; } >values
    array_is values "$@"
}

# NCCL cannot start without a network interface.
(export NCCL_SOCKET_IFNAME=absent0 && expect 0 "transport MPI" on 1 cg_solve A.mtx b.mtx) || exit

# Answers are those of a plain run.
set -- cg_solve "$data/beam.mtx" --coords "$data/beam_xyz.mtx" --precond amg --tol 1e-11
expect 0 "" "$@" -o plain.mtx
expect 0 "162 rows, 7,056 nonzeros" on 4 "$@" -o x.mtx --json --history h.csv --plot p.svg
array_is x.mtx "$(numbers plain.mtx)"
once err "ranks      4, transport"
once out '"ranks": 4'
once h.csv "column,iteration"
expect 0 "" on 3 cg_solve "$data/poisson.mtx" --precond amg --precond-matrix "$data/poisson.mtx" \
    --atol 1e-3 --parameters precond.precision=double --verbose --json
once err "operator complexity"
once out '"level_rows": [512'
once out '"level_nonzeros": [3200'
grep -q '"backward_error": [0-9]' out || fail "no backward error"
expect 0 "" on 2 cg_solve --parameters help
once out "precond.precision (default"
printf '2 4\n4 -1\n10 0\n' >two.txt
printf '%%%%MatrixMarket matrix array complex general\n3 2\n1 0\n1 0\n1 0\n1 0\n1 0\n1 1\n' >guess.mtx
expect 0 "2 columns" on 3 cg_solve A.mtx two.txt --x0 guess.mtx -o -
array_is out 1 0 2 0 3 0 1 0 0 0 0 0
expect 0 "ranks      1" on 1 cg_solve A.mtx b.mtx
holds out "x[3]"
if grep -q 'define HAVE_LIBARCHIVE' "$build/config.h"; then
    tar -czf poisson.tgz -C "$data" poisson_b.mtx poisson.mtx
    expect 0 "stored with the matrix" on 3 cg_solve poisson.tgz --tol 1e-10 -o x.mtx
    array_is x.mtx "$(yes 1 | head -512 | xargs)"
fi

awk 'BEGIN { print "%%MatrixMarket matrix coordinate real general\n512 512 512"
             for (i = 1; i <= 512; i++) print i, i, 2 }' >M.mtx
expect 0 "" on 3 lanczos_eigs "$data/poisson.mtx" --mass M.mtx -k 2 --which smallest -o V.mtx
values_are 0.180922 0.354571
once V.mtx "512 2"
printf '%%%%MatrixMarket matrix coordinate real general\n8 3 3\n1 1 3\n8 1 4\n3 3 2\n' >R.mtx
expect 0 "8 x 3" on 2 lanczos_eigs R.mtx --svd -k 1 -o V.mtx --left U.mtx
values_are 5
sed 's,^-,,' U.mtx >sizes.mtx
array_is sizes.mtx 0.6 0 0 0 0 0 0 0.8
once V.mtx "3 1"
expect 0 "" on 2 lanczos_eigs M.mtx --logdet
values_are 354.891356
expect 0 "" on 2 lanczos_eigs A.mtx --density --json
once out '"density"'

# A failure gives all ranks the same status, and is printed once.
expect_one_message() {
    expect "$@"
    once err "$2"
}
expect_one_message 1 "Raise --max-iter" on 2 cg_solve "$data/poisson.mtx" --precond none --max-iter 2
sed '$s/2$/x/' M.mtx >bad.mtx
expect_one_message 2 'bad.mtx:514: "x" is not a number' on 4 cg_solve bad.mtx
sed 's/symmetric/general/' "$data/poisson.mtx" >half.mtx
expect_one_message 2 "it has only its" on 2 lanczos_eigs half.mtx
expect_one_message 2 "cannot read a pipe" on 2 cg_solve -
expect_one_message 2 "amg.magic" on 2 cg_solve A.mtx --parameters amg.magic=1
expect_one_message 2 "Usage" on 2 cg_solve --magic
expect_one_message 2 "directory does not exist" on 2 cg_solve A.mtx -o no/x.mtx
expect_one_message 2 "/dev/full" on 2 lanczos_eigs A.mtx -o /dev/full
