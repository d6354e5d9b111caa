#include "solvers/analysis/arguments.h"

#include "comm/collectives.h"

#include <inttypes.h>

enum { MIN_DEFAULT_ITERATIONS = 10000 };

void rz_resolve_tolerance(ritz_context *ctx, ritz_type type, double *tolerance)
{
    if (!(*tolerance >= 0 && *tolerance < 1))
        rz_set_error(ctx, RITZ_BAD_INPUT, "the tolerance must lie between 0 and 1, but is %g",
                     *tolerance);
    if (*tolerance == 0)
        *tolerance = type == rz_get_single_type(type) ? 1e-4 : 1e-8;
}

void rz_resolve_max_iterations(ritz_context *ctx, int64_t *max_iterations, int64_t default_value)
{
    if (*max_iterations < 0)
        rz_set_error(ctx, RITZ_BAD_INPUT, "max_iterations is negative: %" PRId64, *max_iterations);
    if (*max_iterations == 0)
        *max_iterations = default_value;
}

void rz_resolve_stopping_criteria(ritz_context *ctx, ritz_type type, int64_t rows,
                                  double *tolerance, int64_t *max_iterations)
{
    rz_resolve_tolerance(ctx, type, tolerance);
    rz_resolve_max_iterations(ctx, max_iterations, rz_max(10 * rows, MIN_DEFAULT_ITERATIONS));
}

ritz_status rz_validate_columns(const ritz_operator *A, ritz_dense b, ritz_dense x)
{
    ritz_context *ctx = A->arena.ctx;
    rz_validate_view(ctx, "b", b, A->info.type);
    rz_validate_view(ctx, "x", x, A->info.type);
    if (b.rows != A->info.rows || x.rows != b.rows || x.cols != b.cols)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "shape mismatch: A is %" PRId64 "x%" PRId64 ", b is %" PRId64 "x%" PRId64
                     " and x is %" PRId64 "x%" PRId64,
                     A->info.rows, A->info.cols, b.rows, b.cols, x.rows, x.cols);
    return rz_validate_same_on_all_ranks(ctx, "the number of columns in b",
                                         &(double){(double)b.cols}, 1);
}

void rz_validate_optional_view(const ritz_operator *A, const char *name, ritz_dense V, int64_t rows,
                               int64_t column_count)
{
    ritz_context *ctx = A->arena.ctx;
    if ((V.data || V.cols) && !rz_validate_view(ctx, name, V, A->info.type) &&
        (V.rows != rows || V.cols != column_count))
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "shape mismatch: %s is %" PRId64 "x%" PRId64 ", not %" PRId64 "x%" PRId64,
                     name, V.rows, V.cols, rows, column_count);
}
