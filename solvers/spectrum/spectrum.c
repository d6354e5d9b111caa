/* The public interface to the Lanczos recurrence. */
#include "ritz/functions.h"
#include "solvers/analysis/analysis.h"
#include "solvers/analysis/arguments.h"
#include "solvers/spectrum/lanczos.h"

#include <inttypes.h>

enum { DEFAULT_ITERATIONS = 100, MAX_ITERATIONS = 1000000 };

static void validate_request(ritz_operator *A, int64_t iteration_count)
{
    ritz_context *ctx = A->arena.ctx;
    rz_matrix_analysis analysis = {0};
    rz_begin_call(ctx);
    if (iteration_count < 1 || iteration_count > MAX_ITERATIONS)
        rz_set_error(ctx, RITZ_BAD_INPUT, "the iteration count %" PRId64 " is not from 1 to %d",
                     iteration_count, MAX_ITERATIONS);
    else
        rz_analyze_matrix(&analysis, A, RZ_REQUIRE_HERMITIAN);
    rz_analysis_destroy(&analysis);
    rz_validate_same_on_all_ranks(ctx, "the iteration count", &(double){(double)iteration_count},
                                  1);
}

ritz_status ritz_lanczos(ritz_operator *A, ritz_dense start, ritz_tridiagonal *T)
{
    if (!A || !T)
        return RITZ_BAD_INPUT;
    ritz_context *ctx = A->arena.ctx;
    RZ_DEVICE_SCOPE(ctx);
    validate_request(A, T->steps);
    if (!T->alpha || !T->beta)
        rz_set_error(ctx, RITZ_BAD_INPUT, "T.alpha or T.beta is NULL");
    if (start.cols)
        rz_validate_optional_view(A, "the start vector", start, A->info.rows, 1);
    rz_validate_same_on_all_ranks(ctx, "the number of columns in the start vector",
                                  &(double){(double)start.cols}, 1);
    rz_lanczos *L = rz_lanczos_create(A, (int)T->steps);
    if (!L)
        return rz_allreduce_status(ctx);
    rz_lanczos_start(L, start.cols ? rz_duplicate_columns(&L->arena, start) : NULL, 1);
    rz_lanczos_advance(L, L->max_iterations);
    T->steps = L->iteration_count;
    rz_copy(ctx, T->alpha, L->alpha, L->iteration_count * sizeof *L->alpha);
    rz_copy(ctx, T->beta, L->beta, L->iteration_count * sizeof *L->beta);
    rz_lanczos_destroy(L);
    return rz_allreduce_status(ctx);
}

/* Ritz values have an absolute error of about epsilon |A|, which the outer bounds must cover. An
 * inner bound below that level has no correct digit, not even its sign. */
static ritz_bounds include_rounding_error(ritz_bounds bounds, ritz_type type)
{
    double error = 4 * rz_get_epsilon(type) * fmax(-bounds.lowest, bounds.highest);
    bounds.floor -= error;
    bounds.ceiling += error;
    if (fabs(bounds.lowest) < error || fabs(bounds.highest) < error) {
        bounds.lowest = fabs(bounds.lowest) < error ? bounds.lowest + error : bounds.lowest;
        bounds.highest = fabs(bounds.highest) < error ? bounds.highest - error : bounds.highest;
        bounds.condition = fmax(bounds.highest / bounds.lowest, bounds.lowest / bounds.highest);
    }
    return bounds;
}

ritz_status ritz_spectral_bounds(ritz_operator *A, int64_t steps, ritz_bounds *bounds)
{
    if (!A || !bounds)
        return RITZ_BAD_INPUT;
    steps = steps ? steps : DEFAULT_ITERATIONS;
    RZ_DEVICE_SCOPE(A->arena.ctx);
    validate_request(A, steps);
    *bounds = include_rounding_error(rz_spectral_bounds(A, (int)steps), A->info.type);
    return rz_allreduce_status(A->arena.ctx);
}
