#include "comm/collectives.h"

#include "core/backend.h"
#include "core/call.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static void combine(const ritz_context *ctx, double *values, int64_t count, bool maxima)
{
    const ritz_transport *transport = &ctx->communicator.transport;
    for (int64_t done = 0; done < count; done += INT_MAX)
        transport->combine(transport->user, values + done, (int)rz_min(count - done, INT_MAX),
                           maxima);
}

/* Any error outranks RITZ_NOT_CONVERGED; among equal statuses, the lowest rank's message is
 * used. */
static void broadcast_error(ritz_context *ctx, bool all_failed)
{
    int ranks = rz_get_rank_count(ctx);
    double max_severity = (double)ctx->status * ranks + (ranks - 1 - rz_get_rank(ctx));
    combine(ctx, &max_severity, 1, true);
    int source_rank = ranks - 1 - (int)((int64_t)max_severity % ranks);

    double characters[sizeof ctx->message] = {0};
    for (int k = 0; source_rank == rz_get_rank(ctx) && ctx->message[k]; k++)
        characters[k] = ctx->message[k];
    combine(ctx, characters, RZ_COUNT(characters), false);
    int at = all_failed && !source_rank ? 0 : sprintf(ctx->message, "on rank %d, ", source_rank);
    for (int k = 0; at + k < RZ_COUNT(characters); k++)
        ctx->message[at + k] = (char)characters[k];
    ctx->message[sizeof ctx->message - 1] = '\0';
    ctx->status = (ritz_status)((int64_t)max_severity / ranks);
    ctx->communicator.failure_is_shared = true;
}

/* The allreduce that every collective begins with. Returns true if no rank has failed. */
static bool allreduce_with_status(ritz_context *ctx, double *sums, int count)
{
    if (rz_is_distributed(ctx) && !ctx->communicator.failure_is_shared) {
        double all[1 + RZ_MAX_SUMS] = {ctx->status != RITZ_OK};
        for (int s = 0; s < count; s++)
            all[1 + s] = sums[s];
        combine(ctx, all, RZ_COUNT(all), false);
        for (int s = 0; s < count; s++)
            sums[s] = all[1 + s];
        if (all[0] > 0)
            broadcast_error(ctx, all[0] == rz_get_rank_count(ctx));
    }
    return !ctx->status;
}

ritz_status rz_allreduce_status(ritz_context *ctx)
{
    allreduce_with_status(ctx, NULL, 0);
    return ctx->status;
}

rz_reduction rz_allreduce(ritz_context *ctx, rz_reduction own, int sums, int maximum_count)
{
    if (!allreduce_with_status(ctx, own.of, sums))
        return (rz_reduction){{0}};
    if (rz_is_distributed(ctx))
        combine(ctx, own.of + sums, maximum_count, true);
    return own;
}

int64_t rz_allreduce_sum(ritz_context *ctx, int64_t own)
{
    return (int64_t)rz_allreduce(ctx, (rz_reduction){{(double)own}}, 1, 0).of[0];
}

int64_t rz_allreduce_max(ritz_context *ctx, int64_t own)
{
    return (int64_t)rz_allreduce(ctx, (rz_reduction){{(double)own}}, 0, 1).of[0];
}

bool rz_allreduce_or(ritz_context *ctx, bool own)
{
    return rz_allreduce_sum(ctx, own) > 0;
}

ritz_status rz_validate_same_on_all_ranks(ritz_context *ctx, const char *what, const double *values,
                                          int count)
{
    if (!rz_is_distributed(ctx) || ctx->status)
        return rz_allreduce_status(ctx);
    uint64_t hash = 0;
    for (int k = 0; k < count; k++) {
        uint64_t bits;
        memcpy(&bits, &values[k], sizeof bits);
        hash = rz_hash(hash ^ bits) + 1;
    }
    double own = (double)(hash >> 12);
    rz_reduction extremes = rz_allreduce(ctx, (rz_reduction){{own, -own}}, 0, 2);
    if (extremes.of[0] != -extremes.of[1])
        rz_set_error(ctx, RITZ_BAD_INPUT, "%s must be the same on all ranks", what);
    return ctx->status;
}

void rz_allreduce_dense(ritz_context *ctx, ritz_dense matrix)
{
    if (rz_get_rank_count(ctx) == 1)
        return;
    rz_arena scratch = {ctx};
    bool single = matrix.type == rz_get_single_type(matrix.type);
    int64_t count = matrix.rows * matrix.cols * (rz_is_complex(matrix.type) ? 2 : 1);
    double *doubles = rz_arena_allocate_host(&scratch, count, sizeof *doubles);
    float *floats = single ? rz_arena_allocate_host(&scratch, count, sizeof *floats) : NULL;
    ritz_dense host = ritz_view(matrix.type, single ? (void *)floats : doubles, matrix.rows,
                                matrix.cols, matrix.order, 0);
    rz_copy_view(ctx, host, matrix);
    if (!rz_allreduce_status(ctx)) {
        for (int64_t k = 0; floats && k < count; k++)
            doubles[k] = floats[k];
        combine(ctx, doubles, count, false);
        for (int64_t k = 0; floats && k < count; k++)
            floats[k] = (float)doubles[k];
    }
    rz_copy_view(ctx, matrix, host);
    rz_arena_free_all(&scratch);
}

void rz_broadcast_values(ritz_context *ctx, double *values, int64_t count)
{
    if (rz_get_rank_count(ctx) == 1 || rz_allreduce_status(ctx))
        return;
    if (rz_get_rank(ctx))
        memset(values, 0, count * sizeof *values);
    combine(ctx, values, count, false);
}

/* Sends outgoing[r + 1] - outgoing[r] to rank r, or else `own` to each. */
static int64_t *exchange_counts(rz_arena *arena, const int64_t *outgoing, int64_t own)
{
    ritz_context *ctx = arena->ctx;
    const ritz_transport *transport = &ctx->communicator.transport;
    int ranks = rz_get_rank_count(ctx);
    int64_t *send_counts = rz_arena_allocate_host(arena, ranks, sizeof *send_counts);
    int64_t *offsets = rz_arena_allocate_host(arena, ranks + 1, sizeof *offsets);
    if (rz_allreduce_status(ctx))
        return NULL;
    for (int r = 0; r < ranks; r++)
        send_counts[r] = offsets[r + 1] = outgoing ? outgoing[r + 1] - outgoing[r] : own;
    if (ranks > 1)
        transport->deal(transport->user, send_counts, offsets + 1);
    for (int r = 0; r < ranks; r++)
        offsets[r + 1] += offsets[r];
    rz_arena_free(arena, send_counts);
    return offsets;
}

int64_t *rz_gather_offsets(rz_arena *arena, int64_t own)
{
    return exchange_counts(arena, NULL, own);
}

int64_t *rz_exchange_offsets(rz_arena *arena, const int64_t *outgoing)
{
    return exchange_counts(arena, outgoing, 0);
}

/* Nothing fails within a loop, so there the ranks need not exchange their status first. */
static void run_allreduce(ritz_context *ctx, int64_t count, const void *no_arguments)
{
    (void)no_arguments;
    const ritz_transport *transport = &ctx->communicator.transport;
    if (!rz_communicates_on_stream(ctx)) {
        double sums[RZ_MAX_SUMS];
        rz_copy_to_host(ctx, sums, ctx->communicator.sums, count * sizeof *sums);
        allreduce_with_status(ctx, sums, (int)count);
        rz_copy(ctx, ctx->communicator.sums, sums, count * sizeof *sums);
    } else if (ctx->stop || !rz_allreduce_status(ctx)) {
        const char *failure = transport->sum_on_stream(transport->user, ctx->communicator.sums,
                                                       (int)count, ctx->backend->stream(ctx));
        if (failure)
            rz_set_error(ctx, RITZ_DEVICE_FAILURE, "allreduce failed: %s", failure);
    }
}

void rz_launch_collective(ritz_context *ctx, rz_kernel *kernel, int64_t n, const void *arguments,
                          size_t size)
{
    rz_launch_external(ctx, kernel, n, arguments, size);
    rz_loop *loop = ctx->recording;
    if (loop && !ctx->status) {
        loop->allreduce_or = rz_allreduce_or;
        loop->needs_host |= !rz_communicates_on_stream(ctx);
        loop->last->is_collective = true;
    }
}

void rz_queue_allreduce(ritz_context *ctx, int count)
{
    rz_launch_collective(ctx, run_allreduce, count, &count, 0);
}

/* Sets the error if not. */
static bool is_valid_transport(ritz_context *ctx, const ritz_transport *transport)
{
    if (!transport)
        rz_set_error(ctx, RITZ_BAD_INPUT, "argument transport is NULL");
    else if (transport->rank < 0 || transport->rank >= transport->ranks)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "transport.rank = %d is out of range for transport.ranks = %d",
                     transport->rank, transport->ranks);
    else if (!transport->combine || !transport->deal || !transport->start || !transport->finish)
        rz_set_error(ctx, RITZ_BAD_INPUT, "transport.combine, deal, start or finish is NULL");
    else if (!transport->sum_on_stream != !transport->exchange_on_stream)
        rz_set_error(
            ctx, RITZ_BAD_INPUT,
            "transport.sum_on_stream and exchange_on_stream must both be set or both be NULL");
    else
        return true;
    return false;
}

ritz_status ritz_context_join(ritz_context *ctx, const ritz_transport *transport)
{
    if (!ctx)
        return RITZ_BAD_INPUT;
    RZ_DEVICE_SCOPE(ctx);
    if (ctx->backend)
        rz_begin_call(ctx);
    if (rz_is_distributed(ctx))
        return rz_set_error(ctx, RITZ_BAD_INPUT, "argument ctx is already distributed");
    if (!is_valid_transport(ctx, transport))
        return ctx->status;
    rz_communicator *communicator = &ctx->communicator;
    communicator->transport = *transport;
    if (transport->open)
        transport->open(&communicator->transport);
    if (communicator->transport.failure)
        rz_set_error(ctx, RITZ_DEVICE_FAILURE, "%s", communicator->transport.failure);
    communicator->sums =
        rz_arena_allocate_zeroed(&ctx->user_arena, RZ_MAX_SUMS, sizeof *communicator->sums);
    communicator->messages = rz_arena_allocate_host(&ctx->user_arena, 2 * transport->ranks,
                                                    sizeof *communicator->messages);
    double configuration[] = {ctx->info.device, rz_communicates_on_stream(ctx)};
    return rz_validate_same_on_all_ranks(ctx, "the device type and the transport", configuration,
                                         RZ_COUNT(configuration));
}

const ritz_transport *ritz_context_transport(const ritz_context *ctx)
{
    return ctx && rz_is_distributed(ctx) ? &ctx->communicator.transport : NULL;
}
