/* The benchmark's own kernels: a loop over a device lambda, and sums. */
#ifndef BENCH_EACH_CUH
#define BENCH_EACH_CUH

#include "bench.h"

#include <algorithm>

enum { THREADS = 512 };

#define FOR_EACH(i, n) \
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < (n); i += gridDim.x * THREADS)

/* Every thread of the block calls it, once. */
__device__ inline void add_to_total(double2 *total, double2 sum)
{
    __shared__ double2 of_warp[THREADS / 32];
    for (int distance = 16; distance; distance /= 2) {
        sum.x += __shfl_xor_sync(~0U, sum.x, distance);
        sum.y += __shfl_xor_sync(~0U, sum.y, distance);
    }
    if (threadIdx.x % 32 == 0)
        of_warp[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < THREADS / 32; warp++)
            sum.x += of_warp[warp].x, sum.y += of_warp[warp].y;
        atomicAdd(&total->x, sum.x);
        atomicAdd(&total->y, sum.y);
    }
}

template <class F>
__global__ void __launch_bounds__(THREADS) each_kernel(int64_t n, F f)
{
    FOR_EACH(i, n)
    f(i);
}

/* Adds up the pairs that f returns. */
template <class F>
__global__ void __launch_bounds__(THREADS) sum_kernel(int64_t n, double2 *total, F f)
{
    double2 sum = {0, 0};
    FOR_EACH(i, n)
    {
        double2 term = f(i);
        sum.x += term.x, sum.y += term.y;
    }
    add_to_total(total, sum);
}

int resident_blocks();

inline int blocks_for(int64_t n)
{
    return (int)std::clamp<int64_t>((n + THREADS - 1) / THREADS, 1, resident_blocks());
}

template <class F>
void each(int64_t n, F f)
{
    each_kernel<<<blocks_for(n), THREADS, 0, stream>>>(n, f);
    CHECK(cudaGetLastError());
}

template <class F>
void add_each(int64_t n, double2 *total, F f)
{
    sum_kernel<<<blocks_for(n), THREADS, 0, stream>>>(n, total, f);
    CHECK(cudaGetLastError());
}

/* The same, for the host. */
template <class F>
double2 sum_each(int64_t n, F f)
{
    Array total = long_words(2);
    double2 sum;
    clear(total);
    add_each(n, total.data<double2>(), f);
    check(ritz_copy(ctx, &sum, total.data(), sizeof sum));
    return sum;
}

/* Element i of an array of any type, as a complex double. */
__device__ inline double2 element(const ritz_dense &array, int64_t i)
{
    switch (array.type) {
    case RITZ_DOUBLE:
        return {((const double *)array.data)[i], 0};
    case RITZ_FLOAT:
        return {((const float *)array.data)[i], 0};
    case RITZ_COMPLEX_DOUBLE:
        return ((const double2 *)array.data)[i];
    default:
        return {((const float2 *)array.data)[i].x, ((const float2 *)array.data)[i].y};
    }
}

__device__ inline void set_element(const ritz_dense &array, int64_t i, double2 z)
{
    if (array.type == RITZ_DOUBLE)
        ((double *)array.data)[i] = z.x;
    else if (array.type == RITZ_FLOAT)
        ((float *)array.data)[i] = (float)z.x;
    else if (array.type == RITZ_COMPLEX_DOUBLE)
        ((double2 *)array.data)[i] = z;
    else
        ((float2 *)array.data)[i] = {(float)z.x, (float)z.y};
}

#endif
