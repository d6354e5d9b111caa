/* What a back end provides besides its kernels. Callers go through arena.h, loop.h and sort.h,
 * which have already checked the context's status. */
#ifndef RZ_CORE_BACKEND_H
#define RZ_CORE_BACKEND_H

#include "core/context.h"

struct rz_backend {
    /* GPU: `enter` makes the device current on this thread, and `leave` undoes that. */
    void (*enter)(rz_device_scope *scope);
    void (*leave)(const rz_device_scope *scope);
    void (*close)(ritz_context *ctx);

    void *(*allocate)(ritz_context *ctx, size_t bytes); /* null if it does not fit */
    void (*free)(ritz_context *ctx, void *pointer);
    void (*trim)(ritz_context *ctx);
    bool (*on_device)(ritz_context *ctx, const void *pointer);
    void (*copy)(ritz_context *ctx, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                 size_t bytes, size_t lines);
    void (*fill)(ritz_context *ctx, void *to, int byte, size_t bytes);
    void (*wait)(ritz_context *ctx);

    void (*run_loop)(ritz_context *ctx, rz_loop *loop); /* GPU: replay the loop until it stops */
    void (*destroy_graphs)(ritz_context *ctx, rz_loop *loop); /* GPU: free loop->compiled */

    void *(*stream)(ritz_context *ctx); /* GPU: the current stream */
    void *(*fork)(ritz_context *ctx);   /* GPU: a second stream, ordered after the queued work */
    void (*join)(ritz_context *ctx);    /* GPU: later work waits for that stream */

    void (*push_range)(const char *name); /* GPU: NVTX */
    void (*pop_range)(void);

    void (*scan)(ritz_context *ctx, int64_t *counts, int64_t n);
    void (*sort)(ritz_context *ctx, void *keys, void *values, int64_t n, size_t width, int bits);
};

/* Each sets ctx->backend, ctx->reduction_result and ctx->info, or fails. */
RZ_C void rz_cpu_open(ritz_context *ctx);
RZ_C void rz_gpu_open(ritz_context *ctx, const ritz_context_options *options);

#endif
