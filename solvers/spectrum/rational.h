/* f(A) b from solves with A + shift I, for a graded definite A. A polynomial in A has an error of
 * epsilon |A|, but these solves can be scaled, so their accuracy does not depend on the grading. */
#ifndef RZ_SPECTRUM_RATIONAL_H
#define RZ_SPECTRUM_RATIONAL_H

#include "solvers/spectrum/approximation.h"

typedef struct rz_rational_solver rz_rational_solver;

/* Returns NULL if the method does not apply to f and A. Rejects an A that is outside the domain of
 * f. */
rz_rational_solver *rz_create_rational_solver(const rz_matrix_analysis *analysis, ritz_function f,
                                              ritz_function_options options);
void rz_destroy_rational_solver(rz_rational_solver *solver);

/* x = f(A) b, for distinct device vectors. The report has the iterations of the longest solve. */
ritz_function_report rz_apply_rational_function(rz_rational_solver *solver, const void *b, void *x);

/* The result of rz_check_definiteness() on the scaled matrix; zeros if `solver` is NULL. */
ritz_bounds rz_get_rational_bounds(const rz_rational_solver *solver);

/* The products with A so far. */
int64_t rz_get_rational_product_count(const rz_rational_solver *solver);

#endif
