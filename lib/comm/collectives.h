/* Collective operations of a distributed context. On any other context they are trivial.
 *
 * A rank that has failed skips work, and may take other branches than the rest. So every collective
 * begins with an allreduce of fixed size that carries the error flags: wherever each rank is, their
 * next allreduces match. From then on all hold the same status, and none communicates until it is
 * cleared. A public call that may communicate ends with rz_allreduce_status(); rz_clear_error()
 * needs one before the attempt and one after. */
#ifndef RZ_COMM_COLLECTIVES_H
#define RZ_COMM_COLLECTIVES_H

#include "core/loop.h"
#include "core/view.h"

static inline bool rz_is_distributed(const ritz_context *ctx)
{
    return ctx->communicator.transport.ranks > 0;
}

static inline int rz_get_rank_count(const ritz_context *ctx)
{
    return (int)rz_max(ctx->communicator.transport.ranks, 1);
}

static inline int rz_get_rank(const ritz_context *ctx)
{
    return ctx->communicator.transport.rank;
}

/* Whether sums and halos are queued on the GPU's stream, rather than passed through the host. */
static inline bool rz_communicates_on_stream(const ritz_context *ctx)
{
    return ctx->gpu && ctx->communicator.transport.sum_on_stream;
}

/* A seed that gives this rank's part of a random vector. */
static inline uint64_t rz_get_rank_seed(const ritz_context *ctx, uint64_t seed)
{
    return seed + rz_hash((uint64_t)rz_get_rank(ctx));
}

/* Gives every rank the most severe error of any rank, with its message. Returns the status. */
RZ_C ritz_status rz_allreduce_status(ritz_context *ctx);

/* An RZ_REDUCTION's result over all ranks. Like the results below, it is zeros after a failure. */
RZ_C rz_reduction rz_allreduce(ritz_context *ctx, rz_reduction own, int sums, int maximum_count);

RZ_C int64_t rz_allreduce_sum(ritz_context *ctx, int64_t own);
RZ_C int64_t rz_allreduce_max(ritz_context *ctx, int64_t own); /* own >= 0 */
RZ_C bool rz_allreduce_or(ritz_context *ctx, bool own);

/* Rejects arguments, named `what`, whose values differ between ranks. */
RZ_C ritz_status rz_validate_same_on_all_ranks(ritz_context *ctx, const char *what,
                                               const double *values, int count);

/* Sums a small matrix, in any memory, over the ranks. */
RZ_C void rz_allreduce_dense(ritz_context *ctx, ritz_dense matrix);

/* Broadcasts host values from rank 0. */
RZ_C void rz_broadcast_values(ritz_context *ctx, double *values, int64_t count);

/* Each returns ranks + 1 offsets on the host, or null after a failure: the prefix sums of the
 * ranks' local counts; and the receive offsets that match the send offsets `outgoing`. */
RZ_C int64_t *rz_gather_offsets(rz_arena *arena, int64_t own);
RZ_C int64_t *rz_exchange_offsets(rz_arena *arena, const int64_t *outgoing);

/* Queues the sum of the first `count` of ctx->communicator.sums; it may be part of a loop body. */
RZ_C void rz_queue_allreduce(ritz_context *ctx, int count);

/* Queues the sums over all ranks of one double, or of up to three rz_partial_sums. */
RZ_C void rz_queue_partial_sums_allreduce(ritz_context *ctx, double *sums, int count,
                                          bool in_parts);

/* rz_launch() for work in which ranks communicate. */
RZ_C void rz_launch_collective(ritz_context *ctx, rz_kernel *kernel, int64_t n,
                               const void *arguments, size_t size);

#endif
