/* Stochastic Lanczos quadrature (Ubaru, Chen and Saad, 2017). For z with random signs, z^H f(A) z
 * has the mean trace f(A), and n e_1^T f(T) e_1 is its Gauss rule. */
#include "solvers/spectrum/quadrature.h"

#include "solvers/spectrum/rational.h"
#include "solvers/spectrum/sampling.h"

enum { PILOT_COUNT = 4, PLATEAU_FACTOR = 4 };

typedef struct {
    rz_lanczos *L;
    ritz_function f;
    ritz_function_options options;
    rz_grading grading;           /* of L's operator */
    double absolute_tolerance;    /* on each sample */
    int min_iterations;           /* for each sample */
    double offset;                /* added to the mean of the samples */
    rz_rational_solver *rational; /* may be NULL */
    bool use_rational;            /* instead of the Gauss rule */
    int64_t product_count;
    rz_definiteness_test *test_definiteness;
    rz_matrix_analysis analysis;
} trace_workspace;

typedef struct {
    double complex value;
    double truncation_error, rounding_error;
} trace_sample;

static bool is_converged(const trace_workspace *work, double error, double complex value,
                         double tolerance)
{
    return error <= fmax(work->absolute_tolerance, tolerance * cabs(value));
}

static trace_sample compute_gauss_rule(trace_workspace *work, int64_t index, double tolerance)
{
    rz_lanczos *L = work->L;
    rz_convergence convergence = {0};
    trace_sample sample = {.truncation_error = INFINITY};
    double n = (double)L->size;
    rz_start_sample(L, work->options.seed, index);
    while (rz_can_extend_recurrence(L) && isfinite(sample.rounding_error) &&
           (L->iteration_count < work->min_iterations ||
            !is_converged(work, sample.truncation_error, sample.value, tolerance))) {
        double complex previous = L->iteration_count ? sample.value : INFINITY;
        rz_extend_recurrence(L);
        rz_projected_function y =
            rz_project_function(L, work->f, work->grading.spectrum_point, NULL);
        sample.value = n * y.quadrature;
        rz_record_change(&convergence, L, y.underflowed ? INFINITY : cabs(sample.value - previous));
        sample.truncation_error = fmax(convergence.error, n * y.outlier_error);
        if (work->grading.is_strong) /* plateaus are common, and can be arbitrarily long */
            sample.truncation_error = fmax(sample.truncation_error, n * y.residual_error);
        sample.rounding_error = n * y.quadrature_rounding_error;
    }
    work->product_count += L->iteration_count;
    return sample;
}

static trace_sample compute_rational_sample(trace_workspace *work, int64_t index)
{
    rz_lanczos *L = work->L;
    rz_start_sample(L, work->options.seed, index);
    double error = rz_apply_rational_function(work->rational, L->w, L->u[0]).error;
    rz_reduction form = compute_quadratic_form(L->arena.ctx, L->A->info.type, L->A->info.rows,
                                               (vector_pair_args){.x = L->w, .y = L->u[0]});
    if (isfinite(error))
        error *= sqrt((double)L->size) * rz_compute_vector_norm(L->A, L->u[0]);
    return (trace_sample){.value = form.of[0], .truncation_error = error};
}

/* Sets the absolute tolerance to a quarter of the standard error that a few short samples predict.
 * Returns false if rounding or the iteration limit keeps them from that accuracy. */
static bool run_pilot_samples(trace_workspace *work)
{
    rz_statistic pilots = {0};
    double rounding_error = 0;
    for (int pilot = 1; pilot <= PILOT_COUNT; pilot++) {
        trace_sample sample = compute_gauss_rule(work, -pilot, 0.1);
        if (!is_converged(work, sample.truncation_error + sample.rounding_error, sample.value, 0.2))
            return false;
        rz_add_sample(&pilots, sample.value);
        rounding_error = fmax(rounding_error, sample.rounding_error);
    }
    work->absolute_tolerance =
        rz_get_standard_error(pilots) * sqrt(PILOT_COUNT / (double)work->options.samples) / 4;
    return !work->grading.is_graded ||
           is_converged(work, rounding_error, pilots.mean, work->options.tolerance);
}

/* The Gauss rule stagnates while the recurrence resolves a cluster of eigenvalues. Continues one
 * sample well beyond its apparent convergence, and raises min_iterations while its value moves. */
static void skip_plateaus(trace_workspace *work)
{
    rz_lanczos *L = work->L;
    double tolerance = work->options.tolerance;
    for (;;) {
        trace_sample sample = compute_gauss_rule(work, -1, tolerance);
        int count = L->iteration_count;
        if (!rz_can_extend_recurrence(L))
            return;
        rz_lanczos_advance(L, PLATEAU_FACTOR * count);
        work->product_count += L->iteration_count - count;
        rz_projected_function y = rz_project_function(L, work->f, NAN, NULL);
        double drift = cabs((double)L->size * y.quadrature - sample.value);
        if (is_converged(work, drift / 2 - sample.rounding_error, sample.value, tolerance))
            return;
        work->min_iterations = 2 * count;
    }
}

/* Returns false if the errors of the samples exceed both their tolerance and the standard error. */
static bool average_samples(trace_workspace *work, ritz_estimate *trace)
{
    rz_statistic samples = {0};
    double tolerance = work->options.tolerance, count = (double)work->options.samples;
    double truncation_error = 0, rounding_error = 0;
    for (int64_t index = 0; index < work->options.samples && !work->L->arena.ctx->status; index++) {
        trace_sample sample = work->use_rational ? compute_rational_sample(work, index)
                                                 : compute_gauss_rule(work, index, tolerance);
        rz_add_sample(&samples, sample.value);
        truncation_error += sample.truncation_error / count;
        rounding_error += sample.rounding_error / count;
    }
    double complex value = work->offset + samples.mean;
    double standard_error = rz_get_standard_error(samples),
           bias = truncation_error + rounding_error;
    double magnitude = fabs(work->offset) + cabs(samples.mean);
    trace->value = ritz_complex(creal(value), cimag(value));
    trace->error = standard_error + bias + 8 * rz_get_epsilon(work->L->A->info.type) * magnitude;
    if (work->f.kind == RITZ_FUNCTION_LOG) /* each log(x) has an absolute error, even near x = 1 */
        magnitude = fmax(magnitude, (double)work->L->size);
    return bias <= standard_error ||
           is_converged(work, fmax(truncation_error, rounding_error), magnitude, tolerance);
}

/* Returns whether A is definite, if f requires that. A sample can converge long before it finds the
 * one eigenvalue that is not positive. */
static bool check_domain(trace_workspace *work, ritz_operator *A)
{
    if (!rz_requires_definite(work->f))
        return true;
    ritz_bounds bounds;
    if (work->grading.is_graded) { /* this checks the scaled matrix */
        work->rational = rz_create_rational_solver(&work->analysis, work->f, work->options);
        bounds = rz_get_rational_bounds(work->rational);
    } else {
        bounds = rz_check_definiteness(work->L, A, work->f);
        work->product_count += work->L->iteration_count;
    }
    return bounds.floor > 0 ||
           (bounds.lowest > 0 && work->test_definiteness(A, &work->product_count));
}

/* work->L runs on A or, for a logarithm, on its scaled form. */
static void estimate_trace(trace_workspace *work, ritz_operator *A, ritz_estimate *trace)
{
    bool is_definite = check_domain(work, A), is_graded = work->grading.is_graded;
    bool has_pilots = run_pilot_samples(work);
    if (has_pilots && !work->grading.is_strong)
        skip_plateaus(work);
    bool converged = has_pilots && average_samples(work, trace);
    if (!converged && is_graded && !rz_requires_definite(work->f))
        work->rational = rz_create_rational_solver(&work->analysis, work->f, work->options);
    if (!converged && !is_graded && work->f.kind == RITZ_FUNCTION_SQRT)
        rz_check_definiteness(work->L, A, work->f);
    work->use_rational = !converged && work->rational;
    if (work->use_rational || !has_pilots)
        converged = average_samples(work, trace);

    trace->products =
        work->product_count + (work->rational ? rz_get_rational_product_count(work->rational) : 0);
    rz_destroy_rational_solver(work->rational);
    if (!is_definite) {
        trace->error = INFINITY;
        rz_set_error(
            A->arena.ctx, RITZ_NOT_CONVERGED,
            "the trace did not converge: the lowest eigenvalue is not positive, or is within "
            "rounding error of zero");
    } else if (!converged) {
        rz_set_error(
            A->arena.ctx, RITZ_NOT_CONVERGED,
            "the trace did not converge: its estimated error is %.2g, limited by %s", trace->error,
            work->L->iteration_count == work->L->max_iterations ? "max_iterations" : "rounding");
    }
}

ritz_status rz_estimate_trace(ritz_operator *A, ritz_function f, const ritz_function_options *given,
                              rz_definiteness_test *test_definiteness, ritz_estimate *trace)
{
    if (!A || !trace)
        return RITZ_BAD_INPUT;
    ritz_context *ctx = A->arena.ctx;
    RZ_DEVICE_SCOPE(ctx);
    rz_arena scratch = {ctx};
    trace_workspace work = {.f = f, .test_definiteness = test_definiteness};
    work.options = rz_function_begin(&work.analysis, A, f, given);
    work.grading = rz_analyze_grading(&work.analysis);
    *trace = (ritz_estimate){{0}};
    rz_scaled_operator *B = NULL;
    if (work.grading.is_graded && f.kind == RITZ_FUNCTION_LOG)
        B = rz_create_scaled_operator(&scratch, &work.analysis, 1);
    if (B) { /* log det A = log det (S A S) - 2 log det S */
        work.offset = -2 * sum_log_scale_factors(ctx, A->info.rows, B->S).of[0];
        work.grading = (rz_grading){.spectrum_point = NAN};
    }
    work.L = rz_lanczos_create(B ? &B->base : A, (int)work.options.max_iterations);
    if (work.L && work.L->size)
        estimate_trace(&work, A, trace);
    rz_lanczos_destroy(work.L);
    rz_analysis_destroy(&work.analysis);
    rz_arena_free_all(&scratch);
    return rz_allreduce_status(ctx);
}
