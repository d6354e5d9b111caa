#include "core/backend.h"

#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

double rz_get_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

const char *ritz_version(void)
{
    return PACKAGE_VERSION;
}

#ifndef HAVE_CUDA
bool ritz_gpu_uuid(int gpu, unsigned char uuid[16]) // NOLINT(readability-non-const-parameter)
{
    (void)gpu, (void)uuid;
    return false;
}

int ritz_get_current_gpu(void)
{
    return -1;
}

void rz_gpu_open(ritz_context *ctx, const ritz_context_options *options)
{
    rz_set_error(ctx, RITZ_DEVICE_FAILURE, "cannot use GPU %d: Ritz was built without CUDA",
                 options->gpu);
}
#endif

rz_device_scope rz_enter_device(ritz_context *ctx)
{
    rz_device_scope scope = {.ctx = ctx && ctx->gpu ? ctx : NULL};
    if (scope.ctx)
        ctx->backend->enter(&scope);
    return scope;
}

void rz_leave_device(const rz_device_scope *scope)
{
    if (scope->ctx)
        scope->ctx->backend->leave(scope);
}

/* A forked child inherits OpenMP's thread pool without its threads, so a parallel region would
 * deadlock. */
static void limit_child_to_one_thread(void)
{
    omp_set_num_threads(1);
}

static void register_fork_handler(void)
{
    pthread_atfork(NULL, NULL, limit_child_to_one_thread);
}

/* Where there are GPUs, a stream shows that the caller's arrays may be on one, and an index beyond
 * them is a mistake: neither falls back. */
static void open_gpu_or_cpu(ritz_context *ctx, const ritz_context_options *options)
{
    unsigned char uuid[16];
    rz_gpu_open(ctx, options);
    if (!ctx->status ||
        (ritz_get_current_gpu() >= 0 && (options->stream || !ritz_gpu_uuid(options->gpu, uuid))))
        return;
    snprintf(ctx->fallback_reason, sizeof ctx->fallback_reason, "%.*s",
             (int)sizeof ctx->fallback_reason - 1, ctx->message);
    rz_clear_error(ctx, ctx->status);
    rz_cpu_open(ctx);
    ctx->info.fallback_reason = ctx->fallback_reason;
}

ritz_status ritz_context_create(ritz_context **created, const ritz_context_options *options)
{
    if (!created)
        return RITZ_BAD_INPUT;
    ritz_context *ctx = *created = calloc(1, sizeof *ctx);
    if (!ctx)
        return RITZ_OUT_OF_MEMORY;
    ctx->user_arena = (rz_arena){ctx};
    ctx->info.name = "";
    ritz_context_options chosen = options ? *options : (ritz_context_options){0};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handler);

    if (chosen.device == RITZ_DEVICE_AUTO)
        open_gpu_or_cpu(ctx, &chosen);
    else if (chosen.device == RITZ_DEVICE_GPU)
        rz_gpu_open(ctx, &chosen);
    else if (chosen.device == RITZ_DEVICE_CPU)
        rz_cpu_open(ctx);
    else
        rz_set_error(ctx, RITZ_BAD_INPUT, "options.device = %d is not a ritz_device",
                     (int)chosen.device);
    return ctx->status;
}

void ritz_context_destroy(ritz_context *ctx)
{
    if (!ctx)
        return;
    if (ctx->backend) {
        rz_arena_free_all(&ctx->user_arena);
        ctx->backend->close(ctx);
    }
    if (ctx->communicator.transport.close)
        ctx->communicator.transport.close(ctx->communicator.transport.user);
    free(ctx);
}

ritz_context_info ritz_context_describe(const ritz_context *ctx)
{
    return ctx ? ctx->info : (ritz_context_info){.name = ""};
}

ritz_status ritz_context_trim(ritz_context *ctx)
{
    ritz_status status = ritz_wait(ctx);
    if (status)
        return status;
    RZ_DEVICE_SCOPE(ctx);
    ctx->backend->trim(ctx);
    ctx->info.peak_bytes = ctx->info.bytes;
    return ctx->status;
}

ritz_status ritz_wait(ritz_context *ctx)
{
    if (!ctx)
        return RITZ_BAD_INPUT;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    rz_wait(ctx);
    return ctx->status;
}

ritz_status ritz_allocate(ritz_context *ctx, void **pointer, size_t bytes)
{
    if (!ctx || !pointer)
        return RITZ_BAD_INPUT;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    *pointer = rz_arena_allocate(&ctx->user_arena, 1, bytes);
    return ctx->status;
}

void ritz_free(ritz_context *ctx, void *pointer)
{
    if (ctx)
        rz_arena_free(&ctx->user_arena, pointer);
}

ritz_status ritz_copy(ritz_context *ctx, void *to, const void *from, size_t bytes)
{
    if (!ctx)
        return RITZ_BAD_INPUT;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    if (bytes && (!to || !from))
        return rz_set_error(ctx, RITZ_BAD_INPUT, "argument %s is NULL, but bytes = %zu",
                            to ? "from" : "to", bytes);
    rz_copy(ctx, to, from, bytes);
    return ctx->status;
}
