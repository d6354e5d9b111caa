/* SpGEMM, for the scalar type RZ_TYPE. A row of C is a merge of sorted rows of B. A group of lanes
 * holds a cursor into each of them in registers, and takes the lowest column at each turn: no
 * table, no search and no sort. Blocks and long rows go to the general kernels. */
#include "sparse/spgemm_cuda.cuh"

#include "core/kernel.h"

#if RZ_TYPE_CODE % 2 == 0 /* double precision only */

namespace
{

constexpr int THREADS = 128, ENDED = INT32_MAX;

__host__ __device__ constexpr int most_cursors(int group)
{
    return group == WARP && !RZ_COMPLEX ? 12 : 6;
}

template <bool VALUES>
struct Cursor {
    unsigned at, end;
    int32_t j;
    scalar a, b;

    __device__ void load(const rz_csr &B)
    {
        j = at < end ? B.column_indices[at] : ENDED;
        if (VALUES && at < end)
            b = ((const scalar *)B.values)[at];
    }
};

template <int GROUP>
__device__ int32_t lowest_in_group(int32_t j)
{
#if __CUDA_ARCH__ >= 800
    if constexpr (GROUP == WARP)
        j = __reduce_min_sync(ALL_LANES, j);
    else
#endif
        for (int distance = GROUP / 2; distance; distance /= 2)
            j = min(j, __shfl_xor_sync(ALL_LANES, j, distance));
    return j;
}

/* Merges row i, which has `length` entries from `first` on. Lane t % GROUP keeps the result of turn
 * t until the group can write together. The whole warp takes each turn. */
template <int GROUP, int CURSORS, bool VALUES>
__device__ int merge_row(const rz_spgemm_args &v, int64_t i, int64_t first, int length)
{
    if constexpr (CURSORS < most_cursors(GROUP))
        if (__any_sync(ALL_LANES, length > GROUP * CURSORS))
            return merge_row<GROUP,
                             CURSORS + (CURSORS < 4   ? 1
                                        : CURSORS < 8 ? 2
                                                      : 4),
                             VALUES>(v, i, first, length);
    int lane = threadIdx.x % GROUP, count = 0;
    Cursor<VALUES> cursor[CURSORS];
#pragma unroll
    for (int c = 0, k = lane; c < CURSORS; c++, k += GROUP) {
        cursor[c].j = k < length ? v.A.column_indices[first + k] : -1;
        cursor[c].a = VALUES && k < length ? ((const scalar *)v.A.values)[first + k] : scalar{};
    }
#pragma unroll
    for (Cursor<VALUES> &own : cursor) {
        own.at = own.j >= 0 ? (unsigned)v.B.row_offsets[own.j] : 0;
        own.end = own.j >= 0 ? (unsigned)v.B.row_offsets[own.j + 1] : 0;
    }
#pragma unroll
    for (Cursor<VALUES> &own : cursor)
        own.load(v.B);

    int64_t to = VALUES ? v.C.row_offsets[i] + lane : 0;
    int32_t kept_j = ENDED;
    scalar kept = {};
    for (int turn = 0;; turn = (turn + 1) % GROUP) {
        int32_t j = ENDED;
#pragma unroll
        for (const Cursor<VALUES> &own : cursor)
            j = min(j, own.j);
        j = lowest_in_group<GROUP>(j);
        bool ended = __all_sync(ALL_LANES, j == ENDED);
        if (VALUES && (turn == 0 || ended) && kept_j != ENDED) {
            v.C.column_indices[to] = kept_j;
            ((scalar *)v.C.values)[to] = kept;
            to += GROUP;
            kept_j = ENDED;
        }
        if (ended)
            return count;
        count += j != ENDED;
        int32_t taken = j == ENDED ? -1 : j;
        scalar sum = {};
#pragma unroll
        for (Cursor<VALUES> &own : cursor)
            if (own.j == taken) {
                if (VALUES)
                    sum += own.a * own.b;
                own.at++;
                own.load(v.B);
            }
        if (VALUES) {
            sum = lanes_sum_scalar({0, GROUP, ALL_LANES}, sum);
            kept = turn == lane ? sum : kept;
            kept_j = turn == lane ? j : kept_j;
        }
    }
}

template <int GROUP, bool VALUES>
__global__ void __launch_bounds__(THREADS, GROUP < WARP && !RZ_COMPLEX ? 7 : 4)
    merge_rows(Grid grid, const __grid_constant__ rz_spgemm_args v)
{
    if (!grid.enter())
        return;
    for (int64_t thread = thread_in_grid(); (thread - threadIdx.x % WARP) / GROUP < v.A.rows;
         thread += threads_in_grid()) {
        int64_t own = thread / GROUP, i = rz_min(own, v.A.rows - 1), first = v.A.row_offsets[i];
        int length = (int)(v.A.row_offsets[i + 1] - first);
        bool wanted = own == i && !(v.wanted && v.wanted[i] < 0);
        int count = merge_row<GROUP, 2, VALUES>(v, i, first, wanted ? length : 0);
        if (!VALUES && own == i && threadIdx.x % GROUP == 0)
            v.C.row_offsets[i] = count;
    }
}

/* Takes the smallest group whose lanes can hold the longest row, and about 3 cursors each. */
template <int GROUP>
bool merge(ritz_context *ctx, const rz_spgemm_args &v)
{
    bool fits = v.longest_row <= GROUP * most_cursors(GROUP);
    if constexpr (GROUP < WARP)
        if (!fits || v.A.nonzero_count > 4 * GROUP * (int64_t)v.A.rows)
            return merge<2 * GROUP>(ctx, v);
    if (fits)
        launch(ctx,
               v.stage == RZ_SYMBOLIC_COUNT ? merge_rows<GROUP, false> : merge_rows<GROUP, true>,
               {rz_ceil_div((int64_t)v.A.rows * GROUP, THREADS), THREADS}, v);
    return fits;
}

} // namespace

extern "C" void RZ_TYPED(rz_spgemm_gpu)(ritz_context *ctx, int64_t, const void *arguments)
{
    const rz_spgemm_args &v = *(const rz_spgemm_args *)arguments;
    if (v.A.block == 1 && v.B.nonzero_count <= UINT32_MAX && merge<4>(ctx, v))
        return;
    if (v.stage != RZ_NUMERIC)
        rz_hash_pattern(ctx, v);
    if (v.stage != RZ_SYMBOLIC_COUNT)
        RZ_TYPED(rz_sum_on_pattern)(ctx, v);
}

#endif
