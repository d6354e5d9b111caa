/* An initial estimate of the spectrum by the three-term recurrence, which costs little more than
 * its products. It determines the filter, and predicts whether Lanczos converges slowly. */
#ifndef RZ_EIGEN_SPECTRUM_ESTIMATE_H
#define RZ_EIGEN_SPECTRUM_ESTIMATE_H

#include "solvers/eigen/problem.h"

/* The Chebyshev polynomial of odd degree in (selection key - centre) / radius. It is bounded by 1
 * on the unwanted part of the spectrum, and increases beyond. Degree 1 is A itself. */
typedef struct {
    int degree;
    double centre, radius;
} rz_filter;

typedef struct {
    rz_filter filter;
    rz_filter unfiltered; /* of degree 1: it only scales A to a norm near 1 */
    bool resolved;        /* the Ritz values resolve the wanted end */
} rz_spectrum_estimate;

#define RZ_NO_SPECTRUM_ESTIMATE ((rz_spectrum_estimate){{1}, {1}})

/* For a problem without M or a shift. */
rz_spectrum_estimate rz_estimate_spectrum(rz_eigenproblem *p, bool for_filter);

#endif
