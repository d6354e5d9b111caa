#!/bin/sh
# mtx_tool, as a user meets it.
. "${srcdir:?}/tests/apps/harness.sh"

expect 0 "" mtx_tool info A.mtx
holds out "nonzeros   7"
holds out "symmetry   symmetric"
holds out "bandwidth  1 below the diagonal, 1 above"
holds out "rows       2 to 3 nonzeros"
holds out "dominates in 3 of 3 rows"
expect 0 "" mtx_tool info "$data/beam.mtx"
holds out "block size 3, 100% full"
expect 0 "" mtx_tool info "$data/poisson.mtx"
holds out "block size 1"
holds out "strictly in 296"
sed 's/symmetric/general/' A.mtx >half.mtx
expect 0 "" mtx_tool info half.mtx
holds out "none: see entry (2, 1)"
printf '%%%%MatrixMarket matrix array real general\n3 0\n' >empty.mtx
expect 0 "" mtx_tool info empty.mtx
holds out "3 x 0"

expect 0 "" sh -c 'echo 1 2 3 | mtx_tool multiply A.mtx - -'
array_is out 2 4 10
expect 0 "" sh -c 'echo 1 2 3 | mtx_tool multiply half.mtx - -'
array_is out 4 7 10
expect 2 "3 rows are needed" mtx_tool multiply A.mtx "$data/poisson_b.mtx" y.mtx
absent y.mtx

# PETSc's format holds the whole matrix, and a right-hand side after it.
expect 0 "" mtx_tool convert A.mtx A.petsc
expect 0 "" mtx_tool convert b.mtx b.petsc
cat A.petsc b.petsc >system.petsc
expect 0 "" mtx_tool convert system.petsc again.petsc
same system.petsc again.petsc
expect 0 "back_b.mtx" mtx_tool convert system.petsc back.mtx
holds back.mtx "1 2 -1"
array_is back_b.mtx 2 4 10
expect 0 "" mtx_tool convert system.petsc back.mtx
cp b.mtx mine_b.mtx
expect 2 "the file exists" mtx_tool convert system.petsc mine.mtx
same b.mtx mine_b.mtx
expect 2 "never overwritten" mtx_tool convert A.mtx ./A.mtx
expect 2 "not compressed" mtx_tool convert A.mtx A.mtx.gz

expect 0 "" mtx_tool make poisson 8 poisson.mtx
same poisson.mtx "$data/poisson.mtx"
expect 0 "beam_xyz.mtx" mtx_tool make elasticity 2 beam.petsc
same beam_xyz.mtx "$data/beam_xyz.mtx"
expect 2 "NAME must be poisson" mtx_tool make fish 2 fish.mtx
expect 2 "too large" mtx_tool make poisson 5000 huge.mtx

expect 0 "" mtx_tool spy A.mtx A.svg
holds A.svg "M0 1.5h3"
expect 0 "" mtx_tool spy empty.mtx empty.svg
awk 'BEGIN { print "%%MatrixMarket matrix coordinate pattern general\n100000 100000 60000"
             for (k = 0; k < 60000; k++) print 1 + int(1e5 * rand()), 1 + int(1e5 * rand()) }' >noise.mtx
expect 0 "" mtx_tool spy noise.mtx noise.svg
[ "$(wc -c <noise.svg)" -lt 200000 ] || fail "the picture is large"

expect 2 "Usage: mtx_tool spy FILE OUT.svg" mtx_tool spy A.mtx
expect 0 "" mtx_tool --version
holds out "mtx_tool (Ritz)"
