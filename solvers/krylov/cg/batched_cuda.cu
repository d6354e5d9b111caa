/* Small systems on the GPU, one for each thread block. */
#include "backend/cuda/grid.cuh"
#include "core/scalar.h"

constexpr int MAX_THREADS = 256, MAX_REDUCED_VALUES = 3;
/* Limits a thread to 64 or 80 registers, so that the rare compensated sums cost no occupancy. */
constexpr int MIN_RESIDENT_BLOCKS = RZ_TYPE_CODE == RITZ_DOUBLE ? 4 : 3;

#define get_thread_index() ((int)threadIdx.x)
#define get_thread_count() ((int)blockDim.x)
#define synchronize_block() __syncthreads()

static __device__ __forceinline__ void reduce_block(double *t, int sums, int maxima)
{
    __shared__ double warp_results[MAX_REDUCED_VALUES][MAX_THREADS / WARP];
    auto combine = [=](int s, double a, double b) { return s < sums ? a + b : fmax(a, b); };
    for (int s = 0; s < sums + maxima; s++) {
        for (int distance = WARP / 2; distance; distance /= 2)
            t[s] = combine(s, t[s], __shfl_xor_sync(ALL_LANES, t[s], distance));
        if (threadIdx.x % WARP == 0)
            warp_results[s][threadIdx.x / WARP] = t[s];
    }
    __syncthreads();
    for (int s = 0; s < sums + maxima; s++) {
        t[s] = warp_results[s][0];
        for (int warp = 1; warp < get_thread_count() / WARP; warp++)
            t[s] = combine(s, t[s], warp_results[s][warp]);
    }
    __syncthreads();
}

#include "solvers/krylov/cg/batched_system.h"

static __global__ void __launch_bounds__(MAX_THREADS, MIN_RESIDENT_BLOCKS)
    RZ_TYPED(solve_batch)(Grid grid, int64_t n, const __grid_constant__ rz_batch v)
{
    extern __shared__ double2 shared_workspace[];
    if (!grid.enter())
        return;
    void *workspace = v.workspaces ? (void *)(v.workspaces + blockIdx.x * v.workspace_bytes)
                                   : (void *)shared_workspace;
    for (int64_t index = blockIdx.x; index < n; index += gridDim.x)
        solve_system(&v, index, workspace);
}

/* A thread takes two rows. That depends on the pattern alone, and so does the rounding of each sum.
 */
extern "C" void RZ_TYPED(rz_batch_gpu)(ritz_context *ctx, int64_t n, const void *arguments)
{
    const rz_batch &v = *(const rz_batch *)arguments;
    int64_t warps = rz_ceil_div(v.pattern.matrix.rows, 2 * WARP);
    int threads = (int)rz_min(rz_max(warps, 1) * WARP, MAX_THREADS);
    Shape shape = {v.workspaces ? rz_min(n, v.block_count) : n, threads,
                   v.workspaces ? 0 : v.workspace_bytes, 8};
    launch(ctx, RZ_TYPED(solve_batch), shape, n, v);
}
