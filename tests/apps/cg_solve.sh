#!/bin/sh
# cg_solve, as a user meets it.
. "${srcdir:?}/tests/apps/harness.sh"

# Answers
expect 0 converged cg_solve A.mtx b.mtx
array_is out 1 2 3
expect 0 "all ones" cg_solve A.mtx
array_is out 0.357143 0.428571 0.357143
expect 0 "" cg_solve "$data/poisson.mtx" "$data/poisson_b.mtx" -o x.mtx --tol 1e-10 --quiet
if [ -s out ] || [ -s err ]; then fail "--quiet printed something"; fi
array_is x.mtx "$(yes 1 | head -512 | xargs)"
expect 0 "" cg_solve "$data/beam.mtx" --coords "$data/beam_xyz.mtx"
expect 0 "2 columns" sh -c 'printf "2 4\n4 -1\n10 0\n" | cg_solve A.mtx -'
array_is out 1 2 3 1 0 0

# Real and complex files may be mixed.
printf '%%%%MatrixMarket matrix array complex general\n3 1\n2 4\n4 -1\n10 0\n' >complex_b.mtx
expect 0 "" cg_solve A.mtx complex_b.mtx --x0 b.mtx
array_is out 1 1 2 0 3 0
printf '%%%%MatrixMarket matrix array complex hermitian\n2 2\n2 0\n0 1\n2 0\n' >H.mtx
expect 0 "" cg_solve H.mtx
array_is out 0.666667 0.333333 0.666667 -0.333333

# An index column is not a right-hand side, and the report gives each file's scalar type.
printf ',0\n0,1.5\n1,2.5\n2,3.5\n' >indexed.csv
expect 0 "" mtx_tool convert A.mtx A.petsc
expect 0 "A.petsc: float64" cg_solve A.petsc indexed.csv --json
holds out '"scalar_types": {"A.petsc": "float64", "indexed.csv": "real"}'

# Archives
mkdir A && cp A.mtx A/ && cp b.mtx A/A_b.mtx && cp H.mtx A/A_coord.mtx
tar -czf A.tar.gz A/A_b.mtx A/A_coord.mtx A/A.mtx
if grep -q 'define HAVE_LIBARCHIVE' "$build/config.h"; then
    expect 0 "stored with the matrix" cg_solve A.tar.gz
    array_is out 1 2 3
    expect 0 "" sh -c 'gzip <A.mtx | cg_solve - b.mtx'
    array_is out 1 2 3
    tar -cf two.tar A.mtx H.mtx
    expect 2 "several matrices" cg_solve two.tar
    gzip <"$data/beam.mtx" | head -c 9000 >cut.gz
    expect 2 "truncated" cg_solve cut.gz
    expect 2 "more than once" sh -c 'gzip <A.mtx | gzip | cg_solve -'

    # gzip's checksum: of one member, of each of several, and behind a tar's end mark or padding.
    sed 's/^3 3 4/3 3 5/' A.mtx >A/A.mtx
    for part in cat "tail -n 2"; do
        { $part A/A.mtx | gzip | head -c -8 && $part A.mtx | gzip | tail -c 8; } >"wrong-${part%% *}.gz"
    done
    head -n 5 A.mtx | gzip >start.gz
    gzip </dev/null >empty.gz
    expect 2 "incorrect data check" cg_solve wrong-cat.gz
    expect 2 "incorrect data check" sh -c 'cat start.gz wrong-tail.gz | cg_solve -'
    expect 2 "incorrect data check" sh -c 'cat start.gz wrong-tail.gz empty.gz | cg_solve -'
    { tar -b 400 -cf - -C A A.mtx | gzip | head -c -8 && tar -b 400 -cf - A.mtx | gzip | tail -c 8; } >wrong.tgz
    expect 2 "incorrect data check" cg_solve wrong.tgz
    { cat start.gz empty.gz && tail -n 2 A.mtx | gzip && head -c 99 /dev/zero; } >sound.gz
    expect 0 "" cg_solve sound.gz b.mtx
    array_is out 1 2 3
    expect 0 "" sh -c '{ tar -cf - A.mtx && echo padding; } | gzip | cg_solve - b.mtx'
    array_is out 1 2 3
    split -b 32768 --filter=gzip "$data/beam.mtx" >parts.gz
    expect 0 "" cg_solve "$data/beam.mtx" -o plain.mtx
    expect 0 "" cg_solve parts.gz
    same out plain.mtx
else
    expect 2 "without libarchive" cg_solve A.tar.gz
fi

# Reports. Names stay text.
name=$(printf 'a"<&\\\377.mtx')
cp A.mtx "$name"
expect 0 "" cg_solve "$name" b.mtx --json --device cpu --history h.csv --plot p.svg --precond none
holds out '{"converged": true, "reason": "converged", "iterations": 3, '
holds out '"device": "cpu", "matrix": "a\u0022<&\u005c�.mtx"'
holds p.svg 'a&#34;&#60;&#38;\�.mtx'
holds p.svg '<polyline'
holds h.csv '1,1,2.841' # |(0.75, 2.75, -1.25)| / |b|
seq 1536 | xargs -n 3 >three.txt
expect 0 "3 columns" cg_solve "$data/poisson.mtx" three.txt --precond jacobi --history h.csv
sed 1d h.csv | sort -c -s -t, -k1,1n -k2,2n || fail "the history is not in the order of columns and iterations"
holds h.csv "3,10,"

# Diagnostics
set -- cg_solve "$data/diffusion.mtx" --precond amg -o x.mtx
expect 0 "operator complexity" "$@" --verbose --json
for text in "level            rows        nonzeros" verification "backward error "; do
    holds err "$text"
done
for text in '"phase_seconds": {"analysis": ' '"level_rows": [512' '"level_nonzeros": [3200' '"operator_complexity": 1'; do
    holds out "$text"
done
expect 0 "" cg_solve A.mtx b.mtx --json --device cpu --precond jacobi --tol 0.5
holds out '"fallback_reason": null'
holds out '"level_rows": [], "level_nonzeros": [], "operator_complexity": null'
holds out '"backward_error": 0.0956521' # x = 5 b / 16, so 2.75 / (6 * 3.125 + 10)
expect 0 "" cg_solve A.mtx --json
grep -qE '"fallback_reason": ("[^"]+", "device": "cpu"|null, "device": "gpu)' out || fail "no fallback reason"

# Parameters, the absolute tolerance and the preconditioner matrix
expect 0 "" cg_solve --parameters help
holds out "precond.precision (default auto; one of auto, single, double)"
expect 0 "after 1 iteration," cg_solve A.mtx b.mtx --precond amg --parameters precond.precision=double
expect 2 "amg.magic" cg_solve missing.mtx --parameters amg.magic=1
expect 2 "precond.precision" cg_solve missing.mtx --parameters precond.precision=half
expect 0 "after 1 iteration," cg_solve A.mtx b.mtx --precond none --atol 4
expect 2 "--atol must not be negative" cg_solve A.mtx --atol -1
printf '%%%%MatrixMarket matrix coordinate complex hermitian\n3 3 3\n1 1 1 0\n2 2 1 0\n3 3 1 0\n' >I.mtx
expect 0 "after 1 iteration," cg_solve A.mtx b.mtx --precond ic0
expect 0 "after 3 iterations" cg_solve A.mtx b.mtx --precond ic0 --precond-matrix I.mtx
array_is out 1 0 2 0 3 0
expect 2 "H.mtx: the preconditioner matrix has 2 rows" cg_solve A.mtx --precond-matrix H.mtx
expect 2 "never overwritten" cg_solve A.mtx --precond-matrix I.mtx -o I.mtx

# Resuming from an unconverged x
expect 1 "--x0 part.mtx" cg_solve "$data/poisson.mtx" --precond none --max-iter 5 -o part.mtx
holds part.mtx "NOT CONVERGED (step limit)"
expect 0 "" cg_solve "$data/poisson.mtx" --x0 part.mtx -o whole.mtx
expect 0 "after 0 iterations" cg_solve "$data/poisson.mtx" --x0 whole.mtx

# Ctrl-C. The solve would take 200,000 iterations; a signal sent before it starts ends the program.
awk 'BEGIN { n = 400000; print "%%MatrixMarket matrix coordinate real symmetric"; print n, n, 2 * n - 1
             for (i = 1; i <= n; i++) { print i, i, 2; if (i > 1) print i, i - 1, -1 } }' >line.mtx
for seconds in 0.3 0.6 1 1.5 2 3 4 5 7 10; do
    timeout --preserve-status -s INT "$seconds" cg_solve line.mtx --precond none -o stopped.mtx 2>err
    status=$?
    [ $status = 130 ] || break
done
[ "$status" = 1 ] || fail "an interrupted solve ended with $status"
holds stopped.mtx "NOT CONVERGED (stopped"

# Rejected input
expect 2 "b.mtx:2: the matrix must be square, but is 3x1, a vector: are the files swapped" cg_solve b.mtx A.mtx
expect 2 "b.mtx:2: the size is 3x1, but 512 rows" cg_solve "$data/poisson.mtx" b.mtx
sed 's/symmetric/general/' A.mtx >half.mtx
expect 2 "only its lower triangle" cg_solve half.mtx b.mtx
expect 2 "half.mtx:1: the matrix is not symmetric" cg_solve A.mtx --precond-matrix half.mtx
expect 2 "missing.mtx: cannot read" cg_solve missing.mtx
expect 2 "not 2 or 3 real coordinates" cg_solve A.mtx --coords b.mtx
expect 2 "--tol needs a number" cg_solve A.mtx --tol 0,5
expect 2 "between 0 and 1" cg_solve A.mtx --tol 1
expect 2 "--max-iter needs a positive integer" cg_solve A.mtx --max-iter 0
expect 2 "--precond must be auto, none" cg_solve A.mtx --precond magic
expect 2 "Usage" cg_solve
expect 3 "GPU" cg_solve A.mtx --device gpu:999

# Output files
cp A.mtx copy.mtx && ln -s A.mtx link.mtx
expect 2 "never overwritten" cg_solve A.mtx -o link.mtx
expect 2 "another output" cg_solve A.mtx -o new --plot ./new
expect 2 "directory does not exist" cg_solve A.mtx -o no/x.mtx
expect 2 "cannot write" cg_solve A.mtx -o /dev/full
expect 2 "cannot write" sh -c "ulimit -f 4; cg_solve '$data/poisson.mtx' --device cpu -o copy.mtx"
same A.mtx copy.mtx
absent .ritz-*
chmod 600 copy.mtx && ln -s copy.mtx result.mtx
expect 0 "" cg_solve A.mtx b.mtx -o result.mtx
array_is copy.mtx 1 2 3
[ "$(stat -c %a copy.mtx)" = 600 ] || fail "the file's mode was not kept"

# The manual has every option.
expect 0 "" cg_solve --help
grep -o -- '--[a-z0-9-]*' out >options
while read -r option; do
    holds "$data/../apps/cg_solve.1" "$(echo "$option" | sed 's/-/\\-/g')"
done <options
