/* Cooperation between the threads of a kernel. On the CPU a row has one lane, so these are
 * trivial. */
#ifndef RZ_CORE_LANES_H
#define RZ_CORE_LANES_H

#include "core/util.h"

/* The lanes that share a row of an RZ_LANES_KERNEL. Each takes every size-th item:
 *
 *     for (int64_t k = begin + lanes.index; k < end; k += lanes.size)
 *
 * All of them must reach each call of lanes_sum(), lanes_max() and lanes_compact(). */
typedef struct {
    int index, size;
    unsigned mask; /* of the warp */
} rz_lanes;

/* Partial sums, one per thread block. They start as zeros, and only one kernel writes them. */
enum { RZ_MAX_PARTIAL_SUMS = 1280 };

typedef struct {
    double part[RZ_MAX_PARTIAL_SUMS];
} rz_partial_sums;

#ifdef __CUDACC__ /* reduce_partial_sums() and is_leader() are in cuda/grid.cuh */

#define ROW static __device__ __forceinline__

ROW double lanes_sum(rz_lanes lanes, double x)
{
    for (int distance = lanes.size / 2; distance; distance /= 2)
        x += __shfl_xor_sync(lanes.mask, x, distance);
    return x;
}

ROW float lanes_max(rz_lanes lanes, float x)
{
    for (int distance = lanes.size / 2; distance; distance /= 2)
        x = fmaxf(x, __shfl_xor_sync(lanes.mask, x, distance));
    return x;
}

/* Stream compaction: gives the lanes with `keep` consecutive indices from *next, and advances
 * it. */
ROW int64_t lanes_compact(rz_lanes lanes, bool keep, int64_t *next)
{
    unsigned keeping = __ballot_sync(lanes.mask, keep) & lanes.mask;
    int64_t place = *next + __popc(keeping & ((1U << threadIdx.x % 32) - 1));
    *next += __popc(keeping);
    return place;
}

#else

#define ROW static inline

ROW double lanes_sum(rz_lanes lanes, double x)
{
    (void)lanes;
    return x;
}

ROW float lanes_max(rz_lanes lanes, float x)
{
    (void)lanes;
    return x;
}

ROW int64_t lanes_compact(rz_lanes lanes, bool keep, int64_t *next)
{
    (void)lanes;
    *next += keep;
    return *next - keep;
}

/* Reduces `count` sums. A prepare or lead function may call it once, in all its threads. */
ROW void reduce_partial_sums(const rz_partial_sums *sums, const int count, double *total)
{
    for (int s = 0; s < count; s++)
        total[s] = sums[s].part[0];
}

/* Whether this is the one thread of a lead function that may store. */
ROW bool is_leader(void)
{
    return true;
}

#endif
#endif
