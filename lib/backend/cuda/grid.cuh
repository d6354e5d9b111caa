/* What every kernel shares: its launch, the loop's stop flag, and sums over the whole grid. */
#ifndef RZ_CUDA_GRID_CUH
#define RZ_CUDA_GRID_CUH

#include "backend/cuda/gpu.cuh"
#include "core/lanes.h"

#include <type_traits>

/* Counts one of `all` arrivals, after which the count is zero again. The last sees what the others
 * stored before they came. */
__device__ inline bool arrives_last(unsigned *count, unsigned all)
{
    unsigned before;
    asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(count), "r"(all - 1)
                 : "memory");
    return before == all - 1;
}

/* Every kernel's first parameter. */
struct Grid {
    int *stop, *stopped;
    double *partial_sums;
    unsigned *arrived;

    /* Waits for the kernel before, and returns the stop flag. Call it before touching memory. */
    __device__ int arrive() const
    {
#if __CUDA_ARCH__ >= 900
        cudaGridDependencySynchronize();
        cudaTriggerProgrammaticLaunchCompletion();
#endif
        return stop ? *stop : 0;
    }

    /* Whether to run. A lead function negates the flag that it sets, so that the blocks beside it
     * can tell it from an older one; the next kernel restores the sign. */
    __device__ bool may_run(int flag) const
    {
        if (flag < 0 && blockIdx.x == 0 && threadIdx.x == 0)
            *stop = -flag;
        return flag == 0;
    }

    __device__ bool enter() const
    {
        return may_run(arrive());
    }

    /* Tells the host if this thread has just set the stop flag. */
    __device__ void publish_stop() const
    {
        if (stop && *stop)
            *stopped = 1;
    }

    /* Stores the sums of t[0 .. N) over all threads in parts[0 .. N). */
    template <int N>
    __device__ void leave(double *t, rz_partial_sums *parts) const
    {
        bool spread = gridDim.x <= RZ_MAX_PARTIAL_SUMS;
        if (spread)
            reduce_block<N, N>(t);
        if (spread ? threadIdx.x == 0 : reduce<N, N>(t))
            for (int s = 0; s < N; s++)
                parts[s].part[spread ? blockIdx.x : 0] = t[s];
    }

    /* Adds t[0 .. SUMS) and maximises t[SUMS .. N) over all threads, in a fixed order: each block
     * stores its partial result, and the last to arrive combines them. Returns true in the one
     * thread that then holds the result. */
    template <int SUMS, int N>
    __device__ bool reduce(double *t) const
    {
        reduce_block<SUMS, N>(t);
        if (gridDim.x == 1)
            return threadIdx.x == 0;
        bool last = false;
        if (threadIdx.x == 0) {
            for (int s = 0; s < N; s++)
                partial_sums[s * MAX_SUMMING_BLOCKS + blockIdx.x] = t[s];
            last = arrives_last(arrived, gridDim.x);
        }
        if (!__syncthreads_or(last))
            return false;
        for (int s = 0; s < N; s++)
            t[s] = 0;
        for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x)
            for (int s = 0; s < N; s++)
                t[s] =
                    combine(s < SUMS, t[s], __ldcg(&partial_sums[s * MAX_SUMMING_BLOCKS + block]));
        reduce_block<SUMS, N>(t);
        return threadIdx.x == 0;
    }

  private:
    static __device__ double combine(bool summing, double a, double b)
    {
        return summing ? a + b : fmax(a, b);
    }

    template <int SUMS, int N>
    static __device__ void reduce_warp(double *t, int lanes)
    {
        for (int distance = lanes / 2; distance; distance /= 2)
            for (int s = 0; s < N; s++)
                t[s] = combine(s < SUMS, t[s], __shfl_xor_sync(ALL_LANES, t[s], distance));
    }

    template <int SUMS, int N>
    static __device__ void reduce_block(double *t)
    {
        __shared__ double of_warp[N][WARP];
        reduce_warp<SUMS, N>(t, WARP);
        if (threadIdx.x % WARP == 0)
            for (int s = 0; s < N; s++)
                of_warp[s][threadIdx.x / WARP] = t[s];
        __syncthreads();
        if (threadIdx.x >= WARP)
            return;
        for (int s = 0; s < N; s++)
            t[s] = threadIdx.x < blockDim.x / WARP ? of_warp[s][threadIdx.x] : 0;
        reduce_warp<SUMS, N>(t, 1 << (32 - __clz(blockDim.x / WARP - 1)));
    }
};

__device__ inline int64_t thread_in_grid()
{
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline int64_t threads_in_grid()
{
    return (int64_t)gridDim.x * blockDim.x;
}

constexpr int KERNEL_THREADS = 256;

/* For __launch_bounds__: this many blocks of 256 threads, or all that a multiprocessor can hold. */
constexpr int resident(int blocks)
{
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
    constexpr int most = 8;
#else
    constexpr int most = 4;
#endif
    return blocks < most ? blocks : most;
}

/* See core/lanes.h. */
ROW void reduce_partial_sums(const rz_partial_sums *sums, const int count, double *total)
{
    __shared__ double of_warp[RZ_MAX_SUMS][KERNEL_THREADS / WARP];
    for (int s = 0; s < count; s++) {
        total[s] = 0;
        for (int turn = 0; turn < RZ_MAX_PARTIAL_SUMS / KERNEL_THREADS; turn++)
            total[s] += sums[s].part[turn * KERNEL_THREADS + threadIdx.x];
    }
    for (int distance = WARP / 2; distance; distance /= 2)
        for (int s = 0; s < count; s++)
            total[s] += __shfl_xor_sync(ALL_LANES, total[s], distance);
    for (int s = 0; s < count && threadIdx.x % WARP == 0; s++)
        of_warp[s][threadIdx.x / WARP] = total[s];
    __syncthreads();
    for (int s = 0; s < count; s++) {
        total[s] = 0;
        for (double part : of_warp[s])
            total[s] += part;
    }
}

ROW bool is_leader()
{
    return threadIdx.x == 0;
}

__device__ inline void prefetch(const void *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

struct Shape {
    int64_t blocks; /* that the work would fill */
    int threads;
    size_t shared = 0;
    int waves = 1;    /* of resident blocks; more than one evens out uneven work */
    int multiple = 1; /* the block count must be a multiple of this */
};

/* Raises a kernel's limit on dynamic shared memory, if `bytes` exceeds it. */
void rz_gpu_allow_shared(ritz_context *ctx, const void *kernel, size_t bytes);

/* Launches no more blocks than fill the GPU `waves` times, so kernels stride over their work. */
void rz_gpu_launch(ritz_context *ctx, const void *kernel, Shape shape, void **arguments);

/* The arguments are converted to the kernel's parameter types. */
template <class... Parameters>
void launch(ritz_context *ctx, void (*kernel)(Grid, Parameters...), Shape shape,
            const std::remove_cv_t<Parameters> &...arguments)
{
    const rz_gpu *gpu = ctx->gpu;
    Grid grid = {(int *)ctx->stop, gpu->stopped, gpu->partial_sums, gpu->arrived};
    void *addresses[] = {&grid, (void *)&arguments...};
    rz_gpu_launch(ctx, (const void *)kernel, shape, addresses);
}

#endif
