#include "core/loop.h"

#include "core/backend.h"
#include "core/call.h"

void rz_loop_begin(ritz_context *ctx, rz_loop *loop, const int *stop)
{
    rz_loop_destroy(loop);
    *loop = (rz_loop){.arena = {ctx}, .stop = stop};
    ctx->recording = loop;
}

void rz_loop_end(rz_loop *loop)
{
    ritz_context *ctx = loop->arena.ctx;
    ctx->recording = NULL;
    if (ctx->status)
        rz_loop_destroy(loop);
}

void rz_loop_invoke(const rz_loop *loop, const rz_call *call)
{
    ritz_context *ctx = loop->arena.ctx;
    ctx->stop = call->on_host ? NULL : loop->stop; /* a callback may run a solve of its own */
    call->kernel(ctx, call->n, call->arguments);
    ctx->stop = NULL;
}

bool rz_loop_has_failed(const rz_loop *loop)
{
    ritz_context *ctx = loop->arena.ctx;
    return loop->allreduce_or ? ctx->status : rz_poll_interrupt(ctx);
}

bool rz_loop_queue_pass(const rz_loop *loop)
{
    ritz_context *ctx = loop->arena.ctx;
    for (const rz_call *call = loop->first; call; call = call->next) {
        int stopped = 0;
        /* GPU kernels test the flag themselves. */
        if (!ctx->gpu || call->on_host || (call->is_collective && loop->needs_host))
            rz_copy_to_host(ctx, &stopped, loop->stop, sizeof stopped);
        if (stopped || ctx->status)
            return false;
        rz_loop_invoke(loop, call);
    }
    return true;
}

void rz_loop_run(rz_loop *loop)
{
    ritz_context *ctx = loop->arena.ctx;
    if (!loop->calls || ctx->status)
        return;
    if (loop->allreduce_or)
        loop->needs_host = loop->allreduce_or(ctx, loop->needs_host);
    if (ctx->gpu && !loop->needs_host && !ctx->status)
        ctx->backend->run_loop(ctx, loop);
    else
        while (rz_loop_queue_pass(loop) && !rz_loop_has_failed(loop))
            ;
}

void rz_loop_destroy(rz_loop *loop)
{
    ritz_context *ctx = loop->arena.ctx;
    if (loop->compiled)
        ctx->backend->destroy_graphs(ctx, loop);
    rz_arena_free_all(&loop->arena);
    *loop = (rz_loop){0};
}
