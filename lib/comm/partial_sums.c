#include "comm/partial_sums_kernels.h"

void rz_queue_partial_sums_allreduce(ritz_context *ctx, double *sums, int count, bool in_parts)
{
    if (rz_is_distributed(ctx))
        total_parts(ctx, in_parts && ctx->gpu ? RZ_MAX_PARTIAL_SUMS : 1, (total_args){sums, count});
}
