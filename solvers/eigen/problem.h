/* The state that all eigensolver methods share: the request, the counters and the monitor. */
#ifndef RZ_EIGEN_PROBLEM_H
#define RZ_EIGEN_PROBLEM_H

#include "core/machine_model.h"
#include "core/phase.h"
#include "dense/multivector.h"
#include "ritz/eigen.h"
#include "solvers/analysis/analysis.h"
#include "solvers/eigen/settings.h"

/* From one product with a random vector. */
typedef struct {
    double median;  /* a lower bound on the median non-zero row sum of |A|; 1 if A is zero */
    double maximum; /* about the largest */
} rz_row_norms;

typedef struct {
    ritz_context *ctx;
    ritz_operator *A, *M; /* M may be null */
    ritz_type type;
    int64_t n, size; /* rows of this rank, and of all */
    int k;
    ritz_eigen_options options; /* with the defaults filled in */
    rz_row_norms row_norms, mass_row_norms;
    int64_t last_iteration;       /* iteration limit of the current method */
    bool in_internal_order;       /* vectors are in the order A->order, for faster products */
    bool has_monitor;             /* on any rank */
    uint64_t random_vector_count; /* seeds the next one */
    double min_stored_key; /* smallest selection key in the caller's arrays; initially -infinity */
    ritz_eigen_report report; /* its reason is set when a method stops without convergence */
    double smallest_row_norm, harmonic_row_norm; /* of non-empty rows of A; 0 until needed */
    double smallest_nonzero;   /* magnitude of any eigenvalue that was shown not to be zero */
    bool has_nonzero_pair;     /* one such eigenvalue has converged */
    bool shift_is_exterior;    /* A - shift M must be definite, which the solves verify */
    double max_inner_residual; /* relative, of the shifted solves in the current Lanczos run */
    bool stop_requested;       /* by the monitor */
    double residual_estimate, unmonitored_seconds; /* for the monitor */
    rz_matrix_analysis analysis, mass_analysis;
    rz_parameters parameters;
    rz_eigen_settings settings;
    rz_machine_model machine;
} rz_eigenproblem;

typedef struct {
    double value;
    double distance;      /* |A x - value M x| / |M x| */
    double residual;      /* relative, as in ritz_eigenpairs */
    double residual_norm; /* |A x - value M x| */
    double error;         /* bound on the error of `value` */
    double rounding;      /* change in `value` from rounding the entries of A; 0 if not estimated */
    bool converged;
    bool is_zero; /* it passed as a numerically zero eigenvalue */
} rz_pair;

/* Pair j belongs to column j of X. They are unsorted. */
typedef struct {
    ritz_dense X;
    rz_pair *pair;
    int count;
} rz_pairs;

rz_row_norms rz_estimate_row_norms(const ritz_operator *A);

/* The magnitude of a typical eigenvalue: for scaling and heuristics, never for a convergence test.
 */
static inline double rz_get_typical_eigenvalue(const rz_eigenproblem *p)
{
    return p->row_norms.median / p->mass_row_norms.median;
}

/* The relative residual that counts as rounding level. */
static inline double rz_get_rounding_tolerance(const rz_eigenproblem *p)
{
    return p->type == rz_get_single_type(p->type) ? 1e-5 : 1e-13;
}

/* Eigenvalues closer than this to that of a converged pair count as equal to it. */
static inline double rz_get_value_tolerance(const rz_eigenproblem *p, rz_pair pair)
{
    return fmax(p->options.tolerance * fabs(pair.value), pair.error);
}

/* Estimated seconds, from counts alone: for a product, a pass over one vector, and a launch. */
typedef struct {
    double product, pass, launch;
} rz_costs;

rz_costs rz_estimate_costs(const rz_eigenproblem *p);

/* The wanted eigenvalues are those with the largest selection keys. */
double rz_compute_selection_key(const rz_eigenproblem *p, double value);

/* A new random vector, on which no M-normalised eigenvector is favoured. */
void rz_generate_random_vector(rz_eigenproblem *p, void *x);

/* A new random vector times scale[i] in row i. `scale` may be null. */
void rz_generate_scaled_random(rz_eigenproblem *p, void *x, const rz_truncated_double *scale);

/* Y = A X, for as many columns as X has. */
void rz_apply_matrix(rz_eigenproblem *p, ritz_dense X, ritz_dense Y);

/* Returns M X, which is in `work`, or X itself if there is no M. */
ritz_dense rz_apply_mass(const rz_eigenproblem *p, ritz_dense X, ritz_dense work);

/* The estimated seconds of work between calls of the monitor. */
#define RZ_MONITOR_INTERVAL 0.02

/* Accounts for `seconds` of work within an iteration, and calls the monitor if it is due. Returns
 * whether to stop. All ranks call it together. */
bool rz_poll_monitor(rz_eigenproblem *p, double seconds);

/* Makes an inner solver call the monitor. After each solve, all ranks must call
 * rz_allreduce_stop_request(), which returns whether to stop. */
void rz_attach_monitor(rz_eigenproblem *p, ritz_solver_options *options);
bool rz_allreduce_stop_request(rz_eigenproblem *p);

/* Counts iterations and calls the monitor. Returns false once the method must stop. */
bool rz_should_continue(rz_eigenproblem *p, int iterations, double residual);

#endif
