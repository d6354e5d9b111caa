/* The matrix S A S, or its negative, from which preconditioners are built. Its values are new, and
 * in double precision. Entries in the columns of Dirichlet rows are zero. */
#ifndef RZ_PRECOND_SCALED_MATRIX_H
#define RZ_PRECOND_SCALED_MATRIX_H

#include "solvers/analysis/analysis.h"

/* The rank's diagonal block, in the block size that A unpacks to, or with block = 1. */
rz_csr rz_create_scaled_blocks(rz_arena *arena, const rz_matrix_analysis *analysis);
rz_csr rz_create_scaled_scalars(rz_arena *arena, const rz_matrix_analysis *analysis);

/* The rank's rows, with block = 1, padded with ghost rows. The halo's nodes have node_size rows. */
rz_csr rz_create_scaled_rows(rz_arena *arena, const rz_matrix_analysis *analysis, int node_size,
                             rz_halo *halo);

/* The same pattern, with a new copy of the double-precision values in `type`. */
rz_csr rz_convert_values(rz_arena *arena, const rz_csr *matrix, ritz_type type);

/* An operator of this type, planned like A, for a double-precision matrix that `owner` gives up.
 * Null after a failure. */
ritz_operator *rz_create_companion_operator(const ritz_operator *A, const rz_csr *matrix,
                                            rz_arena *owner, ritz_type type, bool hermitian);

#endif
