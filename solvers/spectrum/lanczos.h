/* The three-term recurrence (Lanczos, 1950) for a Hermitian operator, in three vectors:
 *
 *     beta[j] v[j+1] = A v[j] - alpha[j] v[j] - beta[j-1] v[j-1]
 *
 * The v lose their orthogonality, so T = tridiag(beta, alpha, beta) repeats eigenvalues that have
 * converged. Bounds, quadrature and f(A) b are unaffected. */
#ifndef RZ_SPECTRUM_LANCZOS_H
#define RZ_SPECTRUM_LANCZOS_H

#include "operators/operator.h"
#include "ritz/functions.h"

typedef struct {
    rz_arena arena;
    const ritz_operator *A;
    int64_t size; /* rows of all ranks */
    int iteration_count, max_iterations;
    double *alpha, *beta; /* on the host; the last beta is the norm of the residual vector */
    double start_norm;
    double residual_norm;       /* the last beta, before a breakdown sets it to zero */
    double breakdown_tolerance; /* on beta, relative to its row of T; by default epsilon */
    bool exhausted;             /* the Krylov space is invariant, so the recurrence has ended */

    const void *start;
    uint64_t seed;
    double scale_factor, start_scale_factor; /* scale A and the start vector to a norm near 1 */
    void *u[2], *w;
    void *records, *host_records;
} rz_lanczos;

/* Null after a failure. */
rz_lanczos *rz_lanczos_create(const ritz_operator *A, int max_iterations);
void rz_lanczos_destroy(rz_lanczos *L);

/* Restarts from a vector on the device or, if that is null, from a random one. */
void rz_lanczos_start(rz_lanczos *L, const void *start, uint64_t seed);

/* Restarts from the same vector, with it and A scaled by `factor`. T is the same in exact
 * arithmetic, but the rounding errors differ. L->scale_factor keeps the factor. */
void rz_lanczos_restart_scaled(rz_lanczos *L, double factor);

/* Continues to this total iteration count, or to a breakdown. Synchronizes once. */
void rz_lanczos_advance(rz_lanczos *L, int iteration_count);

/* x = sum of weight[j] v[j], by repeating the recurrence: a given start vector must be unchanged,
 * and may be x. */
void rz_lanczos_combine(rz_lanczos *L, const ritz_scalar *weight, void *x);

/* Eigenvalues below this magnitude, of a T with this norm, cannot be distinguished from zero. */
double rz_get_rounding_level(const rz_lanczos *L, double norm);

/* Eigenpairs [first, first + count) of T in ascending order, in the arena's host memory. */
typedef struct {
    int count; /* 0 after a failure */
    double *value;
    double *vector; /* L->iteration_count elements each */
} rz_ritz_pairs;

rz_ritz_pairs rz_compute_ritz_pairs(rz_arena *arena, const rz_lanczos *L, int first, int count);

/* A random unit vector's component along an eigenvector is below this / sqrt(n) with probability
 * 1e-4. */
#define RZ_MIN_START_COMPONENT 1e-4

/* The outer two bounds are conservative, so after a few iterations the inner two are far tighter.
 */
ritz_bounds rz_compute_lanczos_bounds(const rz_lanczos *L);

/* The same after this many iterations from a random start; zeros after a failure. */
ritz_bounds rz_spectral_bounds(const ritz_operator *A, int iteration_count);

#endif
