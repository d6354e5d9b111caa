/* Shared by f(A) b and the traces: f of the tridiagonal matrix, with error estimates. */
#ifndef RZ_SPECTRUM_FUNCTION_H
#define RZ_SPECTRUM_FUNCTION_H

#include "ritz/functions.h"
#include "solvers/analysis/analysis.h"
#include "solvers/spectrum/tridiagonal.h"

/* Validates A, f and the options, and fills in the defaults. */
ritz_function_options rz_function_begin(rz_matrix_analysis *analysis, ritz_operator *A,
                                        ritz_function f, const ritz_function_options *given);

/* Whether f is defined only for x >= 0, and only for x > 0. */
bool rz_requires_semidefinite(ritz_function f);
bool rz_requires_definite(ritz_function f);

/* f(T) e_1 and estimates of its absolute error as an approximation of V^H f(A) v[0]. */
typedef struct {
    double complex *vector;    /* f(T) e_1, if requested */
    double norm;               /* |f(T) e_1| */
    double complex quadrature; /* e_1^T f(T) e_1 */
    double residual_error;     /* from the last beta, if A's spectrum spans that of T */
    double outlier_error;      /* the same for an eigenvalue of A at `spectrum_point` */
    double rounding_error, quadrature_rounding_error;
    bool near_singular; /* f requires x >= 0, and an eigenvalue of T is not above rounding level */
    bool underflowed;   /* f(T) e_1 = 0, although f(A) v[0] may not be */
} rz_projected_function;

/* `spectrum_point` is known to lie between A's extreme eigenvalues, or is NaN. The vector is in the
 * host memory of `vector_arena`, which may be NULL. Returns zeros after a failure. */
rz_projected_function rz_project_function(const rz_lanczos *L, ritz_function f,
                                          double spectrum_point, rz_arena *vector_arena);

/* A sequence of approximations, each from a third more iterations than the previous one. */
typedef struct {
    double change; /* from the previous approximation */
    double error;  /* an estimate of the sum of all later changes */
} rz_convergence;

bool rz_can_extend_recurrence(const rz_lanczos *L);
void rz_extend_recurrence(rz_lanczos *L);
void rz_record_change(rz_convergence *convergence, const rz_lanczos *L, double change);

#endif
