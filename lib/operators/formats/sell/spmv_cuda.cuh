/* A warp's part of a SELL SpMV. */
#ifndef RZ_SELL_SPMV_CUDA_CUH
#define RZ_SELL_SPMV_CUDA_CUH

#include "operators/formats/sell/layout.h"
#include "operators/formats/spmv_cuda.cuh"

/* Adds UNROLL steps of a slice, and moves `column` and `value` past them. Each step's place follows
 * from the lanes' lengths by a ballot. A lane that has ended loads what follows, and ignores it. */
template <int B, int UNROLL, class Panel>
static __device__ void add_steps(typename Panel::Sum *sum, const Panel &panel, int lane, int left,
                                 const int32_t *&column, const scalar *&value)
{
    unsigned active[UNROLL], at = 0;
    bool mine[UNROLL];
    int32_t j[UNROLL];
    scalar a[UNROLL][B * B];
    typename Panel::Sum x[UNROLL][B];
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        active[u] = __ballot_sync(ALL_LANES, u < left);
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        unsigned width = __popc(active[u]), rank = __popc(active[u] & ((1u << lane) - 1));
        mine[u] = Panel::single ? u < left : active[u] >> lane & 1;
        j[u] = load_once(column + (at + rank));
        for (int e = 0; e < B * B; e++)
            a[u][e] = load_once(value + (at * B * B + e * width + rank));
        at += width;
    }
    column += at;
    value += at * B * B;
    in_flight();
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        for (int c = 0; c < B; c++)
            x[u][c] = panel.load((mine[u] ? j[u] : 0) * B + c);
    in_flight();
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        for (int e = 0; e < B * B; e++)
            if (mine[u] && (B == 1 || !is_zero(a[u][e]))) /* padding must not multiply a NaN */
                sum[e / B].add(a[u][e], x[u][e % B]);
}

/* An item is a slice; with teams, a share of its lanes. The warp takes those from `item` on,
 * `warps` apart, and reads the next one's start and lengths a turn early. */
template <int B, int UNROLL, class Panel, class Item>
static __device__ __forceinline__ void multiply_slices(const rz_sell_layout &S, Panel &panel,
                                                       Item item, Item warps, Item items)
{
    int own = threadIdx.x % WARP, row_bits = rz_count_bits(WARP) - S.lane_bits,
        last_lane = (1 << S.lane_bits) - 1;
    int64_t start;
    uint16_t row_length;
    auto look_up = [&](Item next) {
        unsigned slice = min(next, items - 1) / panel.groups >> panel.lane_group_bits;
        start = S.start[slice];
        row_length = S.length[(slice << row_bits) + (own >> S.lane_bits)];
    };
    if (item < items)
        look_up(item);
    for (; item < items; item += warps) {
        const int32_t *column = S.column + start;
        const scalar *value = (const scalar *)S.value + start * B * B;
        int left = (row_length + last_lane - (own & last_lane)) >> S.lane_bits;
        look_up(item + warps);

        Item share = item / panel.groups;
        int lane =
            Panel::single ? own : (int)((share * WARP + own) >> panel.lane_group_bits) & (WARP - 1);
        unsigned i =
            ((unsigned)(share >> panel.lane_group_bits) << row_bits) + (lane >> S.lane_bits);
        panel.select((int)(item % panel.groups));
        typename Panel::Extras extras[B];
        if (B == 1)
            extras[0] = panel.extras(min(i, S.rows - 1));

        typename Panel::Sum sum[B] = {};
        for (; __any_sync(ALL_LANES, left > UNROLL / 2); left -= UNROLL)
            add_steps<B, UNROLL>(sum, panel, lane, left, column, value);
        if constexpr (UNROLL > 1)
            if (__any_sync(ALL_LANES, left > 0))
                add_steps<B, UNROLL / 2>(sum, panel, lane, left, column, value);
#pragma unroll
        for (int r = 0; r < B && S.lane_bits; r++)
            sum[r].sum_lanes(panel.lane_group_bits, panel.lane_group_bits + S.lane_bits);
        if (i >= (unsigned)S.rows || lane & last_lane)
            continue;
#pragma unroll
        for (int r = 0; r < B && B > 1; r++)
            extras[r] = panel.extras(i * B + r);
#pragma unroll
        for (int r = 0; r < B; r++)
            panel.store(i * B + r, sum[r], extras[r]);
    }
}

#endif
