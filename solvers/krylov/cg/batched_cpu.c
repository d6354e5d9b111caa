/* Small systems on the CPU, where a block is one thread. */
#define get_thread_index() 0
#define get_thread_count() 1
#define synchronize_block() ((void)0)
#define reduce_block(t, sums, maxima) ((void)0)

#include "solvers/krylov/cg/batched_system.h"

void RZ_TYPED(rz_batch_cpu)(ritz_context *ctx, int64_t n, const void *arguments)
{
    const rz_batch *v = arguments;
    (void)ctx;
#pragma omp parallel for schedule(dynamic) if (n > 1)
    for (int block = 0; block < v->block_count; block++)
        for (int64_t index = n * block / v->block_count; index < n * (block + 1) / v->block_count;
             index++)
            solve_system(v, index, v->workspaces + block * v->workspace_bytes);
}
