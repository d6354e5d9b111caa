/* core/kernel.h, for kernels that sum over the ranks. */
#ifndef RZ_COMM_GLOBAL_KERNEL_H
#define RZ_COMM_GLOBAL_KERNEL_H

#include "comm/collectives.h"
#include "core/kernel.h"

/* After a loop kernel: sums its results over the ranks, and launches it again to finish. */
static inline void rz_finish_global_kernel(ritz_context *ctx, rz_kernel *kernel,
                                           const void *arguments, size_t size, int sums)
{
    if (sums && rz_is_distributed(ctx)) {
        rz_queue_allreduce(ctx, sums);
        rz_launch(ctx, kernel, RZ_ONLY_FINISH, arguments, size);
    }
}

#endif
