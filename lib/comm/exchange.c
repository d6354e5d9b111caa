#include "comm/exchange.h"

#include "core/backend.h"
#include "core/loop.h"

#include <limits.h>

enum { MESSAGE_BYTES = INT_MAX };

static size_t get_total_bytes(const ritz_context *ctx, const int64_t *start, size_t size)
{
    return start[rz_get_rank_count(ctx)] * size;
}

/* The size of the largest message to or from one rank. */
static int64_t get_max_message_bytes(const ritz_context *ctx, const rz_exchange *e)
{
    int64_t most = 0;
    for (int r = 0; r < rz_get_rank_count(ctx) && !ctx->status; r++)
        most = rz_max(most, e->out_start[r + 1] - e->out_start[r]);
    return most * (int64_t)e->size;
}

static void allocate_staging(rz_arena *arena, rz_exchange *e)
{
    ritz_context *ctx = arena->ctx;
    if (ctx->gpu && !ctx->status)
        e->staging = rz_arena_allocate_host(
            arena, e->out_start[rz_get_rank_count(ctx)] + e->in_start[rz_get_rank_count(ctx)],
            e->size);
}

/* Fills ctx->communicator.messages, receives first, and returns their number. Each is what follows
 * the first `done` bytes for its rank. */
static int list_messages(ritz_context *ctx, const rz_exchange *e, int64_t done)
{
    char *in = e->staging ? e->staging + get_total_bytes(ctx, e->out_start, e->size) : e->in;
    char *out = e->staging ? e->staging : e->out;
    int count = 0;
    for (int outgoing = 0; outgoing < 2; outgoing++) {
        const int64_t *start = outgoing ? e->out_start : e->in_start;
        for (int r = 0; r < rz_get_rank_count(ctx); r++) {
            int64_t at = start[r] * (int64_t)e->size + done;
            int64_t left = start[r + 1] * (int64_t)e->size - at;
            if (left > 0)
                ctx->communicator.messages[count++] = (ritz_message){
                    r, outgoing, (outgoing ? out : in) + at, rz_min(left, MESSAGE_BYTES)};
        }
    }
    return count;
}

static void stage_outgoing(ritz_context *ctx, const rz_exchange *e)
{
    if (e->staging)
        rz_copy(ctx, e->staging, e->out, get_total_bytes(ctx, e->out_start, e->size));
}

static void unstage_incoming(ritz_context *ctx, const rz_exchange *e)
{
    if (e->staging)
        rz_copy(ctx, e->in, e->staging + get_total_bytes(ctx, e->out_start, e->size),
                get_total_bytes(ctx, e->in_start, e->size));
}

/* The items may also be on the host, and too many for one message. */
void rz_exchange_blocking(ritz_context *ctx, rz_exchange exchange)
{
    const ritz_transport *transport = &ctx->communicator.transport;
    rz_arena scratch = {ctx};
    if (!ctx->status &&
        (rz_is_on_device(ctx, exchange.out, 1) || rz_is_on_device(ctx, exchange.in, 1)))
        allocate_staging(&scratch, &exchange);
    stage_outgoing(ctx, &exchange);
    bool more = true;
    for (int64_t done = 0; more; done += MESSAGE_BYTES) {
        more = rz_allreduce_or(ctx, get_max_message_bytes(ctx, &exchange) > done + MESSAGE_BYTES);
        if (ctx->status)
            break;
        transport->start(transport->user, ctx->communicator.messages,
                         list_messages(ctx, &exchange, done));
        transport->finish(transport->user);
    }
    unstage_incoming(ctx, &exchange);
    rz_arena_free_all(&scratch);
}

rz_exchange rz_exchange_create(rz_arena *arena, const int64_t *out_start, const int64_t *in_start,
                               size_t size)
{
    ritz_context *ctx = arena->ctx;
    rz_exchange e = {out_start, in_start, size};
    if (get_max_message_bytes(ctx, &e) > MESSAGE_BYTES)
        rz_set_error(
            ctx, RITZ_BAD_INPUT,
            "a halo message of %.3g GB exceeds the limit of 2 GB: reorder the rows to reduce "
            "the coupling between ranks",
            1e-9 * (double)get_max_message_bytes(ctx, &e));
    if (ctx->status)
        return e;
    e.out = rz_arena_allocate_zeroed(arena, out_start[rz_get_rank_count(ctx)], size);
    e.in = rz_arena_allocate(arena, in_start[rz_get_rank_count(ctx)], size);
    if (!rz_communicates_on_stream(ctx))
        allocate_staging(arena, &e);
    return e;
}

/* Nothing fails within a loop, so there the ranks need not exchange their status first. */
static void start(ritz_context *ctx, int64_t n, const void *exchange)
{
    (void)n;
    const ritz_transport *transport = &ctx->communicator.transport;
    if (!ctx->stop && rz_allreduce_status(ctx))
        return;
    if (!rz_communicates_on_stream(ctx)) {
        stage_outgoing(ctx, exchange);
        transport->start(transport->user, ctx->communicator.messages,
                         list_messages(ctx, exchange, 0));
        return;
    }
    const char *failure =
        transport->exchange_on_stream(transport->user, ctx->communicator.messages,
                                      list_messages(ctx, exchange, 0), ctx->backend->fork(ctx));
    if (failure)
        rz_set_error(ctx, RITZ_DEVICE_FAILURE, "halo exchange failed: %s", failure);
}

static void finish(ritz_context *ctx, int64_t n, const void *exchange)
{
    (void)n;
    if (rz_communicates_on_stream(ctx)) {
        ctx->backend->join(ctx);
        return;
    }
    ctx->communicator.transport.finish(ctx->communicator.transport.user);
    unstage_incoming(ctx, exchange);
}

void rz_exchange_start(ritz_context *ctx, rz_exchange exchange)
{
    rz_launch_collective(ctx, start, 0, &exchange, sizeof exchange);
}

/* It is not launched as a collective: reading the stop flag would wait for the work in between. */
void rz_exchange_finish(ritz_context *ctx, rz_exchange exchange)
{
    rz_launch_external(ctx, finish, 0, &exchange, sizeof exchange);
}
