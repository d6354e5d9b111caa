/* Functions of a symmetric or Hermitian matrix, and the underlying Lanczos recurrence.
 * Their memory does not grow with the iteration count, apart from the tridiagonal matrix. Each call
 * returns RITZ_BAD_INPUT for an invalid argument. See docs/functions.md. */
#ifndef RITZ_FUNCTIONS_H
#define RITZ_FUNCTIONS_H

#include "operator.h"

/* beta[j] v[j+1] = A v[j] - alpha[j] v[j] - beta[j-1] v[j-1] */
typedef struct ritz_tridiagonal {
    int64_t steps;        /* iterations: on input requested, on output run before any breakdown */
    double *alpha, *beta; /* the caller's arrays, of `steps` elements each */
} ritz_tridiagonal;

/* Runs the recurrence, without reorthogonalization.
 *
 *   A      a symmetric or Hermitian operator
 *   start  a multiple of v[0]; with no columns, v[0] is random
 *   T      gives the iteration count, and receives the coefficients
 *
 * Returns RITZ_OK, also after a breakdown. */
RITZ_API ritz_status ritz_lanczos(ritz_operator *A, ritz_dense start, ritz_tridiagonal *T);

/* floor <= the smallest eigenvalue <= lowest, and highest <= the largest <= ceiling. The inner two
 * are the better estimates. The outer two fail for about one random start in 10,000. */
typedef struct ritz_bounds {
    double floor, lowest, highest, ceiling;
    double condition; /* a lower bound; 0 unless lowest and highest have one sign */
} ritz_bounds;

/* Bounds the spectrum, by the recurrence from a random vector.
 *
 *   A       a symmetric or Hermitian operator
 *   steps   the iteration count; 0 means 100
 *   bounds  receives the result
 *
 * Returns RITZ_OK however wide the bounds are. */
RITZ_API ritz_status ritz_spectral_bounds(ritz_operator *A, int64_t steps, ritz_bounds *bounds);

typedef enum ritz_function_kind {
    RITZ_FUNCTION_EXP, /* exp(t x) */
    RITZ_FUNCTION_SQRT,
    RITZ_FUNCTION_INVERSE_SQRT,
    RITZ_FUNCTION_LOG, /* its trace is the logarithm of the determinant */
    RITZ_FUNCTION_CUSTOM
} ritz_function_kind;

typedef struct ritz_function {
    ritz_function_kind kind;
    ritz_scalar t;                               /* not real only for a complex A, or a trace */
    ritz_scalar (*custom)(double x, void *user); /* called on the host, within A's spectrum */
    void *user;
} ritz_function;

typedef struct ritz_function_options {
    double tolerance; /* relative, on each f(A) b; by default 1e-8, or 1e-4 in single precision */
    int64_t max_iterations; /* for each Lanczos run; by default 4,000 */
    int64_t samples;        /* random vectors, for traces and densities; by default 32 */
    uint64_t seed;
} ritz_function_options;

typedef struct ritz_function_report {
    int64_t iterations; /* the maximum for any column */
    double error; /* an estimate of |x - f(A) b| / |f(A) b| with rounding, for the worst column */
} ritz_function_report;

/* Computes x = f(A) b for each column.
 *
 *   A, f     a symmetric or Hermitian operator, and a function that is defined on its spectrum
 *   b, x     of equal shape; x may be b itself, but must not otherwise overlap it
 *   options  null for the defaults
 *   report   receives the iteration count and the error estimate; may be null
 *
 * Returns RITZ_NOT_CONVERGED if max_iterations or rounding kept the error above the tolerance; x is
 * then the best approximation found. */
RITZ_API ritz_status ritz_function_apply(ritz_operator *A, ritz_function f, ritz_dense b,
                                         ritz_dense x, const ritz_function_options *options,
                                         ritz_function_report *report);

typedef struct ritz_estimate {
    ritz_scalar value;
    double error; /* the standard error of the samples, plus their truncation and rounding errors */
    int64_t products;
} ritz_estimate;

/* Estimates the trace of f(A). Each sample is iterated until its error is well below the standard
 * error, so the tolerance matters only if the samples agree.
 *
 *   A, f     as for ritz_function_apply()
 *   options  null for the defaults
 *   trace    receives the estimate, also with RITZ_NOT_CONVERGED
 *
 * Returns RITZ_NOT_CONVERGED if the samples miss that accuracy, or if f requires a definite A and
 * A could not be shown to be definite. */
RITZ_API ritz_status ritz_function_trace(ritz_operator *A, ritz_function f,
                                         const ritz_function_options *options,
                                         ritz_estimate *trace);

/* The density of eigenvalues, convolved with a Gaussian, at evenly spaced points. Its integral is
 * n. */
typedef struct ritz_density {
    int64_t points;
    double from,
        to;      /* the first and last point; if both are 0, they are set to span the spectrum */
    double blur; /* the Gaussian's standard deviation; if 0, it is set to 1% of the spectrum */
    double *values, *errors; /* the caller's, with an element for each point; errors may be null */
} ritz_density;

/* Estimates the spectral density.
 *
 *   A        a symmetric or Hermitian operator
 *   options  null for the defaults
 *   density  gives the points and the blur, and receives the values and their standard errors
 *
 * Returns RITZ_BAD_INPUT if the blur needs more than max_iterations. */
RITZ_API ritz_status ritz_spectral_density(ritz_operator *A, const ritz_function_options *options,
                                           ritz_density *density);

#endif
