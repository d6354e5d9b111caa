/* Queues a kernel, or records it. */
#include "core/call.h"

#include <string.h>

void rz_launch(ritz_context *ctx, rz_kernel *kernel, int64_t n, const void *arguments, size_t size)
{
    rz_loop *loop = ctx->recording;
    if (ctx->status)
        return;
    if (!loop) {
        kernel(ctx, n, arguments);
        return;
    }
    rz_call *call = rz_arena_allocate_host(&loop->arena, 1, sizeof *call + size);
    if (!call)
        return;
    *call = (rz_call){.kernel = kernel, .n = n};
    memcpy(call->arguments, arguments, size);
    *(loop->last ? &loop->last->next : &loop->first) = call;
    loop->last = call;
    loop->calls++;
}

void rz_launch_on_host(ritz_context *ctx, rz_kernel *kernel, int64_t n, const void *arguments,
                       size_t size)
{
    rz_launch(ctx, kernel, n, arguments, size);
    if (ctx->recording && !ctx->status)
        ctx->recording->needs_host = ctx->recording->last->on_host = true;
}

void rz_launch_external(ritz_context *ctx, rz_kernel *kernel, int64_t n, const void *arguments,
                        size_t size)
{
    rz_launch(ctx, kernel, n, arguments, size);
    if (ctx->recording && !ctx->status)
        ctx->recording->last->is_external = true;
}
