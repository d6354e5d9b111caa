/* The dense reference for f(A) b. */
#ifndef FUNCTIONS_REFERENCE_H
#define FUNCTIONS_REFERENCE_H

#include "tests/support/spectra.h"

/* Returns Q f(values) Q^H b as complex doubles, where f(x) = evaluate(function_index, x). */
static inline ritz_dense apply_spectral_function(spectrum eigenpairs,
                                                 ref_number (*evaluate)(int, double),
                                                 int function_index, ritz_dense b)
{
    ritz_dense x = ref_dense(RITZ_COMPLEX_DOUBLE, b.rows, b.cols, RITZ_COLUMN_MAJOR, 0, 0);
    for (int64_t j = 0; j < b.cols; j++)
        for (int64_t e = 0; e < b.rows; e++) {
            ref_number coefficient = 0;
            for (int64_t i = 0; i < b.rows; i++)
                coefficient += conj(ref_get(eigenpairs.vectors, i, e)) * ref_get(b, i, j);
            coefficient *= evaluate(function_index, eigenpairs.values[e]);
            for (int64_t i = 0; i < b.rows; i++)
                ref_set(x, i, j,
                        ref_get(x, i, j) + coefficient * ref_get(eigenpairs.vectors, i, e));
        }
    return x;
}

#endif
