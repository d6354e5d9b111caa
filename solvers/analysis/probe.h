/* Properties of a square operator without entries, estimated from products with seeded random
 * vectors. All ranks call these together. */
#ifndef RZ_ANALYSIS_PROBE_H
#define RZ_ANALYSIS_PROBE_H

#include "solvers/analysis/analysis.h"

/* Sets this rank's part of A->diagonal: to the identity if A's rows have similar norms, otherwise
 * to a D that equilibrates S A S. */
void rz_estimate_row_scale(const rz_matrix_analysis *analysis);

/* rz_compare_with_adjoint() for such an operator, whose A->diagonal is set. */
void rz_probe_symmetry(rz_matrix_analysis *analysis, bool allow_dirichlet_rows);

/* Queues product = A u, where u(j) is x(j) times a uniform number in [-1, 1). The terms of a row
 * then do not cancel, so the product shows their size. */
void rz_multiply_randomized(const rz_matrix_analysis *analysis, const void *x, int sample_index,
                            void *u, void *product);

#endif
