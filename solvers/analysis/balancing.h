/* A row scale for indefinite matrices, whose diagonal may say nothing of a row's size. */
#ifndef RZ_ANALYSIS_BALANCING_H
#define RZ_ANALYSIS_BALANCING_H

#include "solvers/analysis/analysis.h"

/* The analysis's scale, but for rows whose diagonal is too small to be that of a definite matrix:
 * these are scaled by what eliminating their neighbours would put there. Null after a failure. */
const rz_truncated_double *rz_compute_balanced_scale(rz_arena *arena,
                                                     const rz_matrix_analysis *analysis);

#endif
