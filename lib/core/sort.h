/* Prefix sums and sorting on the device. */
#ifndef RZ_CORE_SORT_H
#define RZ_CORE_SORT_H

#include "core/backend.h"

/* Turns n counts into n + 1 offsets, in place, without waiting. */
static inline void rz_queue_scan(ritz_context *ctx, int64_t *counts, int64_t n)
{
    if (!ctx->status)
        ctx->backend->scan(ctx, counts, n);
}

/* Likewise, and reads back the total. */
static inline int64_t rz_scan(ritz_context *ctx, int64_t *counts, int64_t n)
{
    int64_t total = 0;
    rz_queue_scan(ctx, counts, n);
    if (!ctx->status)
        rz_copy_to_host(ctx, &total, counts + n, sizeof total);
    return total;
}

/* Stable sorts of pairs, in place, by keys below 2^bits. */
static inline void rz_sort32(ritz_context *ctx, int32_t *keys, int32_t *values, int64_t n, int bits)
{
    if (!ctx->status && n > 1)
        ctx->backend->sort(ctx, keys, values, n, sizeof *keys, bits);
}

static inline void rz_sort64(ritz_context *ctx, int64_t *keys, int64_t *values, int64_t n, int bits)
{
    if (!ctx->status && n > 1)
        ctx->backend->sort(ctx, keys, values, n, sizeof *keys, bits);
}

#endif
