/* Point-to-point exchange of items on the device or, for rz_exchange_blocking(), in any memory. */
#ifndef RZ_COMM_EXCHANGE_H
#define RZ_COMM_EXCHANGE_H

#include "comm/collectives.h"

/* Items out_start[r] up to out_start[r + 1] of `out` go to rank r, and likewise for those that come
 * `in`. The offsets are on the host. */
typedef struct {
    const int64_t *out_start, *in_start;
    size_t size; /* of an item */
    void *out, *in;
    char *staging; /* host memory for both, if they pass through it */
} rz_exchange;

/* A blocking exchange. */
RZ_C void rz_exchange_blocking(ritz_context *ctx, rz_exchange exchange);

/* An exchange with its own `out` and `in`, for items of up to `size` bytes. */
RZ_C rz_exchange rz_exchange_create(rz_arena *arena, const int64_t *out_start,
                                    const int64_t *in_start, size_t size);

/* Queue such an exchange; they may be part of a loop body. Work that is queued between the two
 * overlaps it, and must not communicate. */
RZ_C void rz_exchange_start(ritz_context *ctx, rz_exchange exchange);
RZ_C void rz_exchange_finish(ritz_context *ctx, rz_exchange exchange);

#endif
