#!/bin/sh
# lanczos_eigs, as a user meets it.
. "${srcdir:?}/tests/apps/harness.sh"

# values_are NUMBERS...: the first column of the table.
values_are() {
    { echo size; awk '!/^#/ { print $1 }' out; } >values
    array_is values "$@"
}

# Answers. A's eigenvalues are 4 and 4 +- sqrt(2).
expect 0 "3 of 3 converged" lanczos_eigs A.mtx
values_are 2.585786 4 5.414214
expect 0 "" lanczos_eigs A.mtx -k 2 --which smallest --quiet -o V.mtx --plot p.svg --history h.csv
values_are 2.585786 4
[ ! -s err ] || fail "--quiet printed a report"
holds V.mtx "3 2"
holds p.svg "</svg>"
holds h.csv "iteration,residual"
expect 0 shift-invert lanczos_eigs A.mtx -k 1 --near 4
values_are 4
expect 0 "" lanczos_eigs "$data/poisson.mtx" -k 4 --which smallest
values_are 0.361844 0.709141 0.709141 0.709141
expect 0 lobpcg lanczos_eigs "$data/beam.mtx" --which smallest --method lobpcg --coords "$data/beam_xyz.mtx"
expect 0 "" lanczos_eigs A.mtx -k 1 --json
for key in '"converged": true' '"values": [5.41421356' '"residuals": [' '"products"' '"method"' '"device"' '"solve"'; do
    holds out "$key"
done

# A complex mass matrix goes with a real A.
printf '%%%%MatrixMarket matrix coordinate complex hermitian\n3 3 3\n1 1 2 0\n2 2 2 0\n3 3 2 0\n' >M.mtx
expect 0 "" lanczos_eigs A.mtx --mass M.mtx
values_are 1.292893 2 2.707107

# Singular values and estimates
printf '%%%%MatrixMarket matrix coordinate real general\n3 2 3\n1 1 3\n2 1 4\n3 2 2\n' >R.mtx
expect 0 "" lanczos_eigs R.mtx --svd -o V.mtx --left U.mtx
values_are 2 5
holds V.mtx "2 2"
holds U.mtx "3 2"
expect 0 "" lanczos_eigs M.mtx --logdet
values_are 2.079442
expect 0 "smoothing width" lanczos_eigs A.mtx --density --plot d.svg
awk '!/^#/ { sum += $2 * ($1 - x) * (NR > 2); x = $1 } END { exit (sum - 3) ^ 2 > 1e-3 }' out ||
    fail "the density does not add up to 3"

# Parameters
expect 0 "" lanczos_eigs --parameters help
holds out precond.precision
expect 0 "" lanczos_eigs "$data/poisson.mtx" -k 1 --which smallest --method lobpcg --parameters precond.precision=double
values_are 0.361844
expect 2 "amg.magic" lanczos_eigs missing.mtx --parameters amg.magic=1
expect 2 "--parameters do not apply" lanczos_eigs A.mtx --logdet --parameters precond.precision=double

# Not converging
expect 1 "iteration limit" lanczos_eigs "$data/diffusion.mtx" --max-iter 3 -o V.mtx
holds out "NOT CONVERGED"
holds V.mtx "NOT CONVERGED"
expect 1 "" lanczos_eigs "$data/diffusion.mtx" -k 2 --max-iter 3 --json
holds out '"unconverged": [1, 2]'

# Rejected input
printf '%%%%MatrixMarket matrix array real general\n3 3\n1\n2\n0\n2\n1\n0\n0\n0\n1\n' >indefinite.mtx
printf '%%%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n4\n' >skew.mtx
expect 2 "not symmetric" lanczos_eigs skew.mtx
expect 2 "must be square" lanczos_eigs R.mtx
expect 2 "only 3 eigenvalues" lanczos_eigs A.mtx -k 4
expect 2 "mass matrix is not positive definite" lanczos_eigs A.mtx --mass indefinite.mtx
expect 2 "skew.mtx: the mass matrix has 2 rows" lanczos_eigs A.mtx --mass skew.mtx
expect 2 "not positive definite" lanczos_eigs indefinite.mtx --logdet
expect 2 "not both" lanczos_eigs A.mtx --which smallest --near 1
expect 2 "" lanczos_eigs A.mtx -o A.mtx
