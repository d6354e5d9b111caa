/* f(A) b: the Lanczos approximation or, where the grading of A defeats it, the rational one. */
#include "solvers/analysis/arguments.h"
#include "solvers/spectrum/rational.h"

#include <inttypes.h>

typedef struct {
    rz_lanczos *L;
    ritz_function f;
    ritz_function_options options;
    rz_grading grading;
    rz_rational_solver *rational; /* created on first use */
    bool tried_rational;
    void *b, *x; /* one column of each */
    rz_matrix_analysis analysis;
} function_workspace;

static void validate_shapes(const ritz_operator *A, ritz_dense b, ritz_dense x)
{
    ritz_context *ctx = A->arena.ctx;
    bool same = b.data == x.data && b.order == x.order && b.stride == x.stride;
    if (!rz_validate_columns(A, b, x) && !same && rz_views_overlap(b, x))
        rz_set_error(ctx, RITZ_BAD_INPUT, "b and x overlap in memory without being the same");
}

/* Returns false if there is no rational approximation for f and A. */
static bool prepare_rational_solver(function_workspace *work)
{
    if (!work->tried_rational && work->grading.is_graded)
        work->rational = rz_create_rational_solver(&work->analysis, work->f, work->options);
    work->tried_rational = true;
    return work->rational != NULL;
}

/* Replaces x and the error if the rational approximation is more accurate. */
static void try_rational_function(function_workspace *work, ritz_function_report *report)
{
    const ritz_operator *A = work->L->A;
    void *x = work->L->w; /* the recurrence has finished */
    ritz_function_report rational = rz_apply_rational_function(work->rational, work->b, x);
    if (rational.error < report->error) {
        rz_copy(A->arena.ctx, work->x, x, A->info.rows * ritz_type_size(A->info.type));
        report->error = rational.error;
    }
    report->iterations = rz_max(report->iterations, rational.iterations);
}

static ritz_function_report apply_to_column(function_workspace *work)
{
    rz_lanczos *L = work->L;
    double tolerance = work->options.tolerance;
    rz_approximation result =
        rz_approximate_function(L, work->f, work->grading, tolerance, work->b, work->x);
    bool at_iteration_limit =
        result.truncation_error > tolerance && L->iteration_count == L->max_iterations;

    /* Repeated runs cannot measure the loss of eigenvalues that all of them round to zero. */
    bool loses_eigenvalues =
        work->grading.is_extreme || (result.near_singular && result.rounding_error > tolerance &&
                                     prepare_rational_solver(work));
    if (!loses_eigenvalues)
        rz_measure_rounding_error(L, work->f, tolerance, work->x, &result);
    ritz_function_report report = {.iterations = result.iteration_count,
                                   .error = fmax(result.truncation_error, result.rounding_error)};
    if (report.error > tolerance && (!at_iteration_limit || work->grading.is_strong) &&
        prepare_rational_solver(work))
        try_rational_function(work, &report);
    if (result.near_singular && isinf(report.error) && !work->grading.is_graded)
        rz_check_definiteness(L, L->A, work->f);
    if (report.error <= tolerance && isinf(rz_compute_vector_norm(L->A, work->x)))
        rz_set_error(L->arena.ctx, RITZ_BAD_INPUT, "f(A) b overflows the type %s",
                     rz_get_type_name(L->A->info.type));
    return report;
}

ritz_status ritz_function_apply(ritz_operator *A, ritz_function f, ritz_dense b, ritz_dense x,
                                const ritz_function_options *given, ritz_function_report *report)
{
    if (!A)
        return RITZ_BAD_INPUT;
    ritz_context *ctx = A->arena.ctx;
    RZ_DEVICE_SCOPE(ctx);
    rz_arena scratch = {ctx};
    function_workspace work = {.f = f};
    work.options = rz_function_begin(&work.analysis, A, f, given);
    ritz_function_report worst = {0};
    validate_shapes(A, b, x);
    work.grading = rz_analyze_grading(&work.analysis);
    work.L = rz_lanczos_create(A, (int)work.options.max_iterations);
    work.b = rz_arena_allocate(&scratch, A->info.rows, ritz_type_size(A->info.type));
    work.x = rz_arena_allocate(&scratch, A->info.rows, ritz_type_size(A->info.type));
    for (int64_t j = 0; j < b.cols && !ctx->status; j++) {
        rz_copy_view(ctx, ritz_view(b.type, work.b, b.rows, 1, RITZ_COLUMN_MAJOR, 0),
                     rz_get_column(b, j));
        ritz_function_report column = apply_to_column(&work);
        rz_copy_view(ctx, rz_get_column(x, j),
                     ritz_view(b.type, work.x, b.rows, 1, RITZ_COLUMN_MAJOR, 0));
        worst.iterations = rz_max(worst.iterations, column.iterations);
        worst.error = fmax(worst.error, column.error);
    }
    rz_destroy_rational_solver(work.rational);
    rz_lanczos_destroy(work.L);
    rz_analysis_destroy(&work.analysis);
    rz_arena_free_all(&scratch);
    if (worst.error > work.options.tolerance)
        rz_set_error(ctx, RITZ_NOT_CONVERGED,
                     "f(A) b did not converge: the estimated relative error is %.2g after %" PRId64
                     " iterations, limited by %s",
                     worst.error, worst.iterations,
                     worst.iterations < work.options.max_iterations ? "rounding"
                                                                    : "max_iterations");
    if (report)
        *report = worst;
    return rz_allreduce_status(ctx);
}
