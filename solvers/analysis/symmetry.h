/* Whether a matrix that is not exactly Hermitian is within tolerance for the solvers. */
#ifndef RZ_ANALYSIS_SYMMETRY_H
#define RZ_ANALYSIS_SYMMETRY_H

#include "solvers/analysis/analysis.h"

/* The relative difference that rounding may leave between A(i,j) and conj(A(j,i)). */
RZ_INLINE double rz_get_symmetry_tolerance(double epsilon)
{
    return epsilon > 1e-10 ? 1e-5 : 1e-10;
}

/* Compares each entry with that of the adjoint, and rejects the first that differs beyond rounding.
 * Sets analysis->dirichlet_rows. All ranks call it together. */
void rz_compare_with_adjoint(rz_matrix_analysis *analysis, bool allow_dirichlet_rows);

#endif
