/* With r = A x - theta M x and S = diag(M)^-1/2, an eigenvalue lies within about
 * e = |S r| / |S M x| of theta. With s = |abs(A) abs(x)|, a pair passes in one of four cases:
 *
 *     |r| <= tol |theta| |M x|  and  e <= relative |theta|
 *     |r| <= residual s         and  e <= relative |theta|
 *     |r| <= attainable s       and  e^2 / |theta| + (rounding in theta) <= relative |theta|
 *     |r| <= residual s         and  |theta| x^H M x <= zero abs(x)^T abs(A) abs(x)
 *
 * In the last, theta is zero up to rounding in the entries of A. Products with random signs bound
 * abs(A) abs(x) from below, so the test needs no entries and applies to callbacks. Where rounding
 * in A x could matter, a pair is verified with A x summed in extended precision. */
#include "solvers/eigen/convergence.h"

#include "dense/vector_kernels.h"
#include "solvers/eigen/convergence_kernels.h"

enum { ROW_SIZE_SAMPLES = 6, SIGN_SAMPLES = 3 };

/* The caller's own products round differently. */
static const double SAFETY_FACTOR = 0.99;

/* A fraction of the `relative` limit. */
static const double NEGLIGIBLE_ERROR = 0.1;

typedef struct {
    double residual, attainable, relative, zero;
    double
        nonzero; /* like `zero`: above it, theta is not due to rounded entries, as in a text file */
    double separation; /* minimum ratio of such an eigenvalue to the error of a zero one */
} error_limits;

static error_limits get_error_limits(const rz_eigenproblem *p)
{
    bool is_float = p->type == rz_get_single_type(p->type);
    double epsilon = rz_get_epsilon(p->type);
    return (error_limits){.residual = SAFETY_FACTOR * rz_get_rounding_tolerance(p),
                          .attainable = (is_float ? 8 : 64) * epsilon,
                          .relative = fmax(p->options.tolerance, is_float ? 1e-2 : 1e-4),
                          .zero = is_float ? 2 * epsilon : 1e-13,
                          .nonzero = is_float ? 2 * epsilon : 1e-10,
                          .separation = is_float ? 4 : 1000};
}

double rz_predict_residual_limit(const rz_eigenproblem *p, double value)
{
    error_limits limits = get_error_limits(p);
    double size = rz_get_typical_eigenvalue(p), limit = rz_get_rounding_tolerance(p) * size;
    if (fabs(value) > limits.zero * size)
        limit =
            fmin(limit, fmax(limits.relative * fabs(value),
                             fmin(limits.attainable * size, sqrt(limits.relative) * fabs(value))));
    return fmax(p->options.tolerance * fabs(value), limit);
}

double rz_get_smallest_row_norm(rz_eigenproblem *p)
{
    if (p->smallest_row_norm > 0)
        return p->smallest_row_norm;
    rz_arena scratch = {p->ctx};
    ritz_dense Y = rz_multivector_create(&scratch, p->type, p->n, 2);
    double *sizes = rz_arena_allocate_zeroed(&scratch, p->n, sizeof *sizes);
    rz_reduction t = {{0}};
    for (int sample = 0; sample < ROW_SIZE_SAMPLES && !p->ctx->status; sample++) {
        random_vector(p->ctx, p->type, p->n,
                      (random_args){.x = Y.data, .seed = rz_get_rank_seed(p->ctx, sample)});
        rz_apply_matrix(p, rz_get_columns(Y, 0, 1), rz_get_columns(Y, 1, 1));
        row_size_args v = {.y = rz_column(Y, 1), .sizes = sizes};
        t = accumulate_row_sizes(p->ctx, p->type, p->n, v);
    }
    rz_arena_free_all(&scratch);
    p->smallest_row_norm = t.of[0] > 0 ? 1 / t.of[2] : 0;
    p->harmonic_row_norm = t.of[0] > 0 ? t.of[0] / t.of[1] : 0;
    return p->smallest_row_norm;
}

/* Lower bounds on |abs(A) abs(x)| and on abs(x)^T abs(A) abs(x) / x^H M x. */
typedef struct {
    double residual, value;
    double noise; /* the terms of `value` added in quadrature, as independent errors add */
} rounding_scales;

static void sample_rounding_scales(rz_eigenproblem *p, const void *x, pair_measures m, int sample,
                                   rounding_scales *scales)
{
    rz_arena scratch = {p->ctx};
    ritz_dense Y = rz_multivector_create(&scratch, p->type, p->n, 2);
    scramble_signs(p->ctx, p->type, p->n, (scramble_args){.x = x, .y = Y.data, .sample = sample});
    rz_apply_matrix(p, rz_get_columns(Y, 0, 1), rz_get_columns(Y, 1, 1));
    rounding_args v = {.x = x,
                       .y = rz_column(Y, 1),
                       .factor = 1 / m.unit,
                       .term_factor = 1 / (m.unit * m.x_norm * m.x_norm)};
    rz_reduction t = measure_rounding_scales(p->ctx, p->type, p->n, v);
    rz_arena_free_all(&scratch);
    if (isfinite(t.of[0] + t.of[1])) {
        scales->residual = fmax(scales->residual, m.unit * sqrt(t.of[0]));
        scales->value = fmax(scales->value, t.of[1] / m.mass);
        scales->noise = fmax(scales->noise, sqrt(t.of[2]) / v.term_factor / m.mass);
    }
}

static rounding_scales estimate_rounding_scales(rz_eigenproblem *p, const void *x, double unit)
{
    rounding_scales scales = {0};
    for (int sample = 0; sample < SIGN_SAMPLES; sample++)
        sample_rounding_scales(p, x, (pair_measures){.unit = unit, .x_norm = 1, .mass = 1}, sample,
                               &scales);
    return scales;
}

double rz_estimate_absolute_product(rz_eigenproblem *p, const void *x, double unit)
{
    return estimate_rounding_scales(p, x, unit).residual;
}

double rz_estimate_zero_limit(rz_eigenproblem *p, const void *x)
{
    return get_error_limits(p).zero * estimate_rounding_scales(p, x, p->row_norms.maximum).value;
}

/* Applies the three tests that allow for rounding. */
static void test_rounding_level(const rz_eigenproblem *p, rounding_scales scales, rz_pair *pair)
{
    error_limits limits = get_error_limits(p);
    double value = fabs(pair->value), residual = pair->residual_norm / scales.residual;
    double epsilon = rz_get_epsilon(p->type), error = pair->error / value;
    if (residual <= limits.attainable)
        error = fmin(error, error * error + 2 * epsilon * scales.noise / value);
    bool is_accurate = error <= limits.relative;
    pair->converged =
        residual <= limits.residual && (is_accurate || value <= limits.zero * scales.value);
    if (!pair->converged)
        return;
    pair->residual = residual;
    pair->is_zero = !is_accurate;
    pair->rounding = epsilon * scales.value;
    if (pair->is_zero)
        pair->error = fmax(pair->error, value + pair->rounding);
}

static rz_pair test_pair(rz_eigenproblem *p, const void *x, pair_measures m)
{
    error_limits limits = get_error_limits(p);
    double distance = m.residual / m.Mx_norm, value = fabs(m.value);
    rz_pair pair = {.value = m.value,
                    .distance = distance,
                    .residual = distance == 0 ? 0 : distance / value,
                    .residual_norm = m.residual,
                    .error = p->M ? m.scaled_distance : distance};
    pair.converged = pair.residual <= SAFETY_FACTOR * p->options.tolerance &&
                     pair.error <= limits.relative * value;
    double largest_scale = 4 * p->row_norms.maximum * m.x_norm;
    bool may_be_zero = value * m.mass <= limits.zero * largest_scale * m.x_norm;
    bool excludes_zero = value > 0 && pair.error <= value / 2;
    rounding_scales scales = {0};
    if (!pair.converged && m.residual <= limits.residual * largest_scale &&
        (may_be_zero || excludes_zero)) {
        scales.residual = may_be_zero ? rz_get_smallest_row_norm(p) * m.x_norm : 0;
        scales.value = scales.residual * (m.x_norm / m.mass);
        for (int sample = 0; sample < SIGN_SAMPLES && !pair.converged; sample++) {
            sample_rounding_scales(p, x, m, sample, &scales);
            test_rounding_level(p, scales, &pair);
            if (256 * scales.residual > largest_scale) /* the signs did not cancel */
                break;
        }
    }
    if (excludes_zero && value > limits.nonzero * scales.value) {
        p->smallest_nonzero = fmin(p->smallest_nonzero, value);
        p->has_nonzero_pair |= pair.converged;
    }
    return pair;
}

/* Until a non-zero pair has converged, the small rows stand in for the next eigenvalue. */
void rz_reject_unseparated_zeros(const rz_eigenproblem *p, rz_pair *pair, int count)
{
    double max_error = p->smallest_nonzero / get_error_limits(p).separation;
    double max_rounding =
        p->has_nonzero_pair ? INFINITY : 1e-4 * p->harmonic_row_norm / p->mass_row_norms.median;
    for (int j = 0; j < count; j++)
        if (pair[j].is_zero && (pair[j].error > max_error || pair[j].rounding > max_rounding))
            pair[j].converged = false;
}

static void queue_measures(const rz_eigenproblem *p, const void *x, const void *Ax, const void *Mx,
                           void *r, pair_measures *measures)
{
    pair_args v = {.measures = measures,
                   .x = x,
                   .Ax = Ax,
                   .Mx = Mx,
                   .r = r,
                   .scale = p->M ? p->mass_analysis.diagonal.scale : NULL,
                   .norm_of_A = p->row_norms.median,
                   .norm_of_M = p->mass_row_norms.median};
    rayleigh_quotient(p->ctx, p->type, p->n, v);
    pair_residual(p->ctx, p->type, p->n, v);
}

/* Rows that cancel alike round alike, so the error of theta can reach epsilon |A| |x|^2 / x^H M x.
 * The limit for a zero eigenvalue covers that error only in double precision. An unconverged
 * pair at rounding level needs an accurate value too, or a less wanted pair could displace it. */
static bool needs_extended_precision(const rz_eigenproblem *p, rz_pair pair, pair_measures m)
{
    error_limits limits = get_error_limits(p);
    double epsilon = rz_get_epsilon(p->type);
    bool is_at_rounding_level = m.residual <= limits.attainable * p->row_norms.maximum * m.x_norm;
    bool is_candidate =
        pair.converged || (is_at_rounding_level && pair.error > fabs(pair.value) / 2);
    if (!is_candidate || !rz_has_entries(p->A) || (pair.is_zero && limits.zero > 100 * epsilon))
        return false;
    return 4 * epsilon * p->row_norms.maximum * m.x_norm * (m.x_norm / m.mass) >
           NEGLIGIBLE_ERROR * limits.relative * fabs(pair.value);
}

/* Measures x in the natural row order, which rz_compute_residual() expects. */
static pair_measures measure_in_extended_precision(rz_eigenproblem *p, const void *x,
                                                   const void *Mx)
{
    rz_arena scratch = {p->ctx};
    size_t size = ritz_type_size(p->type);
    pair_measures result = {0}, *measures = rz_arena_allocate(&scratch, 1, sizeof *measures);
    void *zero = rz_arena_allocate_zeroed(&scratch, p->n, size);
    void *Ax = rz_arena_allocate(&scratch, p->n, size);
    if (p->in_internal_order) { /* there is no M */
        void *natural = rz_arena_allocate(&scratch, p->n, size);
        scatter_vector(p->ctx, p->type, p->n,
                       (scatter_args){.x = x, .order = p->A->order, .y = natural});
        x = Mx = natural;
    }
    rz_compute_residual(p->A, 0, x, zero, Ax);
    rescale_vector(p->ctx, p->type, p->n, (scale_args){.x = Ax, .factor = -1, .y = Ax});
    queue_measures(p, x, Ax, Mx, Ax, measures);
    rz_copy_to_host(p->ctx, &result, measures, sizeof result);
    rz_arena_free_all(&scratch);
    return result;
}

/* Tests the pair again if the accurate product contradicts the one with which it was tested. */
static void verify_pair(rz_eigenproblem *p, const void *x, const void *Mx, rz_pair *pair)
{
    pair_measures accurate = measure_in_extended_precision(p, x, Mx);
    double max_change = NEGLIGIBLE_ERROR * get_error_limits(p).relative * fabs(pair->value);
    if (!(fabs(accurate.value - pair->value) <= max_change &&
          accurate.residual <= 2 * pair->residual_norm))
        *pair = test_pair(p, x, accurate);
}

void rz_check_eigenpairs(rz_eigenproblem *p, ritz_dense X, ritz_dense AX, ritz_dense work,
                         ritz_dense R, rz_pair *pair)
{
    RZ_PHASE_SCOPE(p->ctx, "eigenpair verification", NULL);
    rz_arena scratch = {p->ctx};
    pair_measures *measures = rz_arena_allocate(&scratch, X.cols, sizeof *measures);
    pair_measures *host_measures = rz_arena_allocate_host(&scratch, X.cols, sizeof *host_measures);
    rz_apply_matrix(p, X, AX);
    ritz_dense MX = rz_apply_mass(p, X, work);
    for (int j = 0; j < X.cols && !p->ctx->status; j++)
        queue_measures(p, rz_column(X, j), rz_column(AX, j), rz_column(MX, j), rz_column(R, j),
                       measures + j);
    if (host_measures)
        rz_copy_to_host(p->ctx, host_measures, measures, X.cols * sizeof *host_measures);
    for (int j = 0; j < X.cols && host_measures; j++) {
        const void *x = rz_column(X, j);
        pair[j] = test_pair(p, x, host_measures[j]);
        if (needs_extended_precision(p, pair[j], host_measures[j]))
            verify_pair(p, x, rz_column(MX, j), &pair[j]);
    }
    rz_reject_unseparated_zeros(p, pair, host_measures ? (int)X.cols : 0);
    rz_arena_free_all(&scratch);
}
