/* Batched CG: the pattern, the checks and the outcomes. The method is in batched_system.h. */
#include "solvers/krylov/cg/batched.h"

#include "solvers/analysis/arguments.h"
#include "solvers/krylov/cg/outcomes.h"

#include <inttypes.h>

enum { MAX_CPU_BLOCKS = 64, MAX_GPU_BLOCKS = 512, VALUES_PER_CPU_LAUNCH = 1 << 21 };

struct ritz_batch {
    rz_arena arena;
    rz_batch kernel;
    rz_buffer values, b, x, workspaces, results, host_results;
};

static ritz_status validate_size(ritz_context *ctx, int64_t size, int max_size, const char *unit)
{
    if (size > max_size)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "a batch takes systems of up to %d %s, but these have %" PRId64
                     ": use ritz_solve() on each",
                     max_size, unit, size);
    return ctx->status;
}

/* The import is given zeros, for it to check and sort the pattern alone. */
static void import_pattern(rz_arena *arena, rz_import *import, ritz_csr csr)
{
    ritz_context *ctx = arena->ctx;
    if (rz_validate_shape(ctx, csr.rows, csr.cols, csr.type, csr.base, csr.stored) ||
        validate_size(ctx, csr.rows, RITZ_BATCH_MAX_ROWS, "rows"))
        return;
    if (csr.rows != csr.cols)
        rz_set_error(ctx, RITZ_BAD_INPUT, "the pattern must be square, but is %" PRId64 "x%" PRId64,
                     csr.rows, csr.cols);
    rz_csr offsets =
        rz_import_offsets(arena, "row_start", csr.row_start, csr.row_start64, csr.rows, csr.base);
    rz_arena_free(arena, offsets.row_offsets);
    csr.values = rz_arena_allocate_zeroed(arena, offsets.nonzero_count, ritz_type_size(csr.type));
    rz_import_csr(arena, import, &csr);
    rz_import_copy_arrays(arena, import);
    validate_size(ctx, import->matrix.nonzero_count, RITZ_BATCH_MAX_ENTRIES, "entries");
}

ritz_status ritz_batch_create(ritz_batch **created, ritz_context *ctx, const ritz_csr *pattern,
                              const ritz_batch_options *options)
{
    if (created)
        *created = NULL;
    if (!ctx)
        return RITZ_BAD_INPUT;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    if (!created || !pattern)
        return rz_set_error(ctx, RITZ_BAD_INPUT, "argument %s is NULL",
                            created ? "pattern" : "batch");
    ritz_batch *batch = rz_allocate_object(ctx, sizeof *batch);
    if (!batch)
        return ctx->status;
    rz_batch *v = &batch->kernel;
    import_pattern(&batch->arena, &v->pattern, *pattern);
    const rz_csr *A = &v->pattern.matrix;
    v->options = options ? *options : (ritz_batch_options){0};
    rz_resolve_stopping_criteria(ctx, A->type, A->rows, &v->options.tolerance,
                                 &v->options.max_iterations);

    int64_t scalars = A->nonzero_count + RZ_BATCH_VECTORS * A->rows + 1; /* one aligns the others */
    size_t bytes = A->rows * sizeof(double) + scalars * ritz_type_size(A->type);
    v->workspace_bytes = rz_ceil_div(bytes, 128) * 128;
    if (ctx->status)
        ritz_batch_destroy(batch);
    else
        *created = batch;
    return ctx->status;
}

void ritz_batch_destroy(ritz_batch *batch)
{
    if (batch)
        rz_arena_free_all(&batch->arena);
}

static ritz_status validate_arrays(ritz_context *ctx, const rz_import *pattern, ritz_dense values,
                                   ritz_dense b, ritz_dense x)
{
    const rz_csr *A = &pattern->matrix;
    if (rz_validate_view(ctx, "values", values, A->type) ||
        rz_validate_view(ctx, "b", b, A->type) || rz_validate_view(ctx, "x", x, A->type))
        return ctx->status;
    if (values.rows != pattern->values || b.rows != A->rows || x.rows != A->rows ||
        values.cols != b.cols || x.cols != b.cols)
        return rz_set_error(ctx, RITZ_BAD_INPUT,
                            "shape mismatch: each system is a column of %" PRId64
                            " values and %d unknowns, but values is %" PRId64 "x%" PRId64
                            ", b is %" PRId64 "x%" PRId64 " and x is %" PRId64 "x%" PRId64,
                            pattern->values, A->rows, values.rows, values.cols, b.rows, b.cols,
                            x.rows, x.cols);
    if (rz_views_overlap(b, x) || rz_views_overlap(values, x))
        return rz_set_error(ctx, RITZ_BAD_INPUT, "x overlaps b or the values in memory");
    return ctx->status;
}

static void reject_input(ritz_context *ctx, const rz_import *pattern, int64_t system,
                         rz_batch_result result)
{
    int i = result.row + pattern->base, j = result.column + pattern->base;
    system += pattern->base;
    if (result.input_error == RZ_NONFINITE_ENTRY)
        rz_set_error(ctx, RITZ_BAD_INPUT, "A(%d,%d) of system %" PRId64 " is NaN or infinite", i, j,
                     system);
    else if (result.input_error == RZ_ASYMMETRY)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "system %" PRId64 " is not %s: A(%d,%d) does not match A(%d,%d)", system,
                     rz_is_complex(pattern->matrix.type) ? "Hermitian" : "symmetric", i, j, j, i);
    else
        rz_set_error(ctx, RITZ_BAD_INPUT, "%s of system %" PRId64 " is NaN or infinite at row %d",
                     result.input_error == RZ_NONFINITE_B ? "b" : "the starting guess", system, i);
}

static void report_outcomes(ritz_batch *batch, int64_t systems, ritz_outcome *outcomes)
{
    ritz_context *ctx = batch->arena.ctx;
    const rz_batch *v = &batch->kernel;
    rz_batch_result *results =
        rz_reserve_host(&batch->arena, &batch->host_results, systems, sizeof *results);
    rz_copy(ctx, results, v->results, systems * sizeof *results);
    if (ctx->status)
        return;
    rz_failure_summary failures = {0};
    for (int64_t k = 0; k < systems; k++) {
        if (results[k].input_error)
            reject_input(ctx, &v->pattern, k, results[k]);
        rz_record_outcome(&failures, k, results[k].outcome);
        if (outcomes)
            outcomes[k] = results[k].outcome;
    }
    rz_report_failures(ctx, failures, systems, "system", v->pattern.base);
}

static rz_batch_array make_batch_array(ritz_dense view)
{
    return (rz_batch_array){.data = view.data, .strides = rz_get_strides(view)};
}

static rz_batch_array skip_systems(rz_batch_array array, ritz_type type, int64_t count)
{
    array.data = (char *)array.data + count * array.strides.column * ritz_type_size(type);
    return array;
}

/* The CPU takes the systems in groups, between which the call can be interrupted. */
static void launch_systems(ritz_context *ctx, const rz_batch *all, int64_t system_count)
{
    const rz_csr *A = &all->pattern.matrix;
    int64_t systems_per_block =
        VALUES_PER_CPU_LAUNCH / (A->nonzero_count + A->rows + 1) / all->block_count;
    int64_t group_size = ctx->gpu ? system_count : rz_max(systems_per_block, 1) * all->block_count;
    for (int64_t first = 0; first < system_count && !rz_poll_interrupt(ctx); first += group_size) {
        rz_batch group = *all;
        group.values = skip_systems(all->values, A->type, first);
        group.b = skip_systems(all->b, A->type, first);
        group.x = skip_systems(all->x, A->type, first);
        group.results += first;
        rz_launch(ctx, RZ_SELECT_TYPED(batch, ctx, A->type),
                  rz_min(group_size, system_count - first), &group, sizeof group);
    }
}

ritz_status ritz_batch_solve(ritz_batch *batch, ritz_dense values, ritz_dense b, ritz_dense x,
                             ritz_outcome *outcomes)
{
    if (!batch)
        return RITZ_BAD_INPUT;
    rz_arena *arena = &batch->arena;
    ritz_context *ctx = arena->ctx;
    rz_batch *v = &batch->kernel;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    if (validate_arrays(ctx, &v->pattern, values, b, x) || !x.cols)
        return ctx->status;

    ritz_dense staged = rz_stage_in_buffer(arena, &batch->x, x, v->options.guess);
    v->x = make_batch_array(staged);
    v->b = make_batch_array(rz_stage_in_buffer(arena, &batch->b, b, true));
    v->values = make_batch_array(rz_stage_in_buffer(arena, &batch->values, values, true));
    v->results = rz_reserve(arena, &batch->results, x.cols, sizeof *v->results);
    v->block_count = (int)rz_min(x.cols, ctx->gpu ? MAX_GPU_BLOCKS : MAX_CPU_BLOCKS);
    if (!ctx->gpu || v->workspace_bytes > RZ_BATCH_SHARED_BYTES)
        v->workspaces = rz_reserve(arena, &batch->workspaces, v->block_count, v->workspace_bytes);
    launch_systems(ctx, v, x.cols);
    rz_unstage_view(ctx, x, staged);
    report_outcomes(batch, x.cols, outcomes);
    return ctx->status;
}
