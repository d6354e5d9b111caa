/* The trace of f(A) by stochastic Lanczos quadrature. */
#ifndef RZ_SPECTRUM_QUADRATURE_H
#define RZ_SPECTRUM_QUADRATURE_H

#include "ritz/functions.h"

/* Returns whether A is shown to be positive definite, and adds its products to *product_count. */
typedef bool rz_definiteness_test(ritz_operator *A, int64_t *product_count);

/* ritz_function_trace(). It calls the test if f requires a definite A, and the recurrence reaches
 * max_iterations before it finds the sign of the lowest eigenvalue. */
ritz_status rz_estimate_trace(ritz_operator *A, ritz_function f, const ritz_function_options *given,
                              rz_definiteness_test *test_definiteness, ritz_estimate *trace);

#endif
