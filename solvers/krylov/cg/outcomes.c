#include "solvers/krylov/cg/outcomes.h"

#include <inttypes.h>

static void *reserve(rz_arena *arena, rz_buffer *buffer, int64_t count, size_t size,
                     void *allocate(rz_arena *, int64_t, size_t))
{
    if (!buffer->data || buffer->count < count) {
        rz_arena_free(arena, buffer->data);
        *buffer = (rz_buffer){allocate(arena, count, size), count};
    }
    return buffer->data;
}

void *rz_reserve(rz_arena *arena, rz_buffer *buffer, int64_t count, size_t size)
{
    return reserve(arena, buffer, count, size, rz_arena_allocate);
}

void *rz_reserve_host(rz_arena *arena, rz_buffer *buffer, int64_t count, size_t size)
{
    return reserve(arena, buffer, count, size, rz_arena_allocate_host);
}

ritz_dense rz_stage_in_buffer(rz_arena *arena, rz_buffer *buffer, ritz_dense view, bool is_input)
{
    size_t size = ritz_type_size(view.type);
    if (arena->ctx->status || rz_is_on_device(arena->ctx, view.data, size))
        return view;
    void *data = rz_reserve(arena, buffer, view.rows * view.cols, size);
    ritz_dense staged = ritz_view(view.type, data, view.rows, view.cols, view.order, 0);
    if (is_input)
        rz_copy_view(arena->ctx, staged, view);
    return staged;
}

void rz_record_outcome(rz_failure_summary *failures, int64_t index, ritz_outcome outcome)
{
    if (outcome.reason && !failures->count++) {
        failures->first_index = index;
        failures->outcome = outcome;
    }
}

void rz_report_failures(ritz_context *ctx, rz_failure_summary failures, int64_t total,
                        const char *noun, int base)
{
    if (failures.count)
        rz_set_error(ctx, RITZ_NOT_CONVERGED,
                     "%" PRId64 " of %" PRId64 " %ss did not converge; the first is %s %" PRId64
                     ": %s (residual %.2g after %" PRId64 "  iterations)",
                     failures.count, total, noun, noun, failures.first_index + base,
                     ritz_reason_name(failures.outcome.reason), failures.outcome.residual,
                     failures.outcome.iterations);
}
