/* The Lanczos approximation of f(A) b for one vector. */
#ifndef RZ_SPECTRUM_APPROXIMATION_H
#define RZ_SPECTRUM_APPROXIMATION_H

#include "solvers/spectrum/scaling.h"

/* Errors are estimates, relative to |f(A) b|. */
typedef struct {
    int iteration_count;
    double truncation_error, rounding_error;
    bool near_singular; /* see rz_projected_function */
} rz_approximation;

/* x = f(A) b, for distinct device vectors. The rounding error is an a priori estimate. */
rz_approximation rz_approximate_function(rz_lanczos *L, ritz_function f, rz_grading grading,
                                         double tolerance, const void *b, void *x);

/* If only the rounding error exceeds the tolerance, replaces it by a measurement. L and x must be
 * as rz_approximate_function() left them. */
void rz_measure_rounding_error(rz_lanczos *L, ritz_function f, double tolerance, const void *x,
                               rz_approximation *approximation);

#endif
