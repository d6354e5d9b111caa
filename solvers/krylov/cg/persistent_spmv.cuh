/* For each format: the rows that a thread block takes, and their product with a panel. */
#ifndef RZ_CG_PERSISTENT_SPMV_CUH
#define RZ_CG_PERSISTENT_SPMV_CUH

#include "operators/formats/dia/layout.h"
#include "operators/formats/dia/spmv_cuda.cuh"
#include "operators/formats/sell/layout.h"
#include "operators/formats/sell/spmv_cuda.cuh"
#include "solvers/krylov/cg/persistent.h"

struct Rows {
    unsigned first, count;
};

struct EqualRows {
    static __device__ Rows rows(const rz_persistent_args &v)
    {
        unsigned first = blockIdx.x * v.rows_per_block;
        return {first, min(v.rows_per_block, v.rows - first)};
    }
};

template <int B, Values VALUES>
struct DiaSpmv : EqualRows {
    static constexpr int threads = 512;

    template <class Panel>
    static __device__ __forceinline__ void multiply(const rz_persistent_args &v, Rows rows,
                                                    Panel &panel)
    {
        constexpr int TERMS = B > 1 || sizeof(scalar) > 8 ? 2 : RZ_MAX_BATCH_LENGTH;
        const rz_dia_layout &D = v.dia;
        unsigned first = rows.first / B, count = rows.count / B;
        for (unsigned local = threadIdx.x; local / WARP * WARP < count; local += blockDim.x) {
            unsigned i = first + min(local, count - 1);
            Row<B, VALUES, Panel> row = {
                D, panel, i, VALUES == Values::table ? D.stencil_index[i] * (unsigned)D.count : i};
            row.template add_all<VALUES == Values::half ? TERMS / 2 : TERMS>();
            for (int r = 0; r < B && local < count; r++)
                panel.store(i * B + r, row.sum[r], {});
        }
    }
};

template <int B>
struct SellSpmv : EqualRows {
    static constexpr int threads = B > 1 || sizeof(scalar) > 8 ? 512 : 1024;

    template <class Panel>
    static __device__ __forceinline__ void multiply(const rz_persistent_args &v, Rows rows,
                                                    Panel &panel)
    {
        constexpr int UNROLL = B > 1 || sizeof(scalar) > 8 ? 2 : 4;
        unsigned rows_per_slice = B * RZ_SLICE >> v.lane_bits;
        multiply_slices<B, UNROLL>(v.sell, panel, rows.first / rows_per_slice + threadIdx.x / WARP,
                                   blockDim.x / WARP,
                                   (rows.first + rows.count + rows_per_slice - 1) / rows_per_slice);
    }
};

struct CsrSpmv {
    static constexpr int threads = 512, UNROLL = sizeof(scalar) > 8 ? 8 : 12,
                         MAX_NONZEROS_PER_LANE = 16;

    /* Equally many of the format's chunks, but no part of a row. */
    static __device__ Rows rows(const rz_persistent_args &v)
    {
        auto first = [&](unsigned block) {
            return (unsigned)v.csr.chunk[v.csr.chunks * block / gridDim.x].row;
        };
        return {first(blockIdx.x), first(blockIdx.x + 1) - first(blockIdx.x)};
    }

    /* Adds N nonzeros from k on, `stride` apart. */
    template <int N, class Panel>
    static __device__ __forceinline__ void add(typename Panel::Sum &sum, const rz_csr &A,
                                               const Panel &panel, int k, int stride, int end)
    {
        scalar a[N];
        typename Panel::Sum x[N];
#pragma unroll
        for (int u = 0; u < N; u++) {
            bool inside = k + u * stride < end;
            a[u] = inside ? load_cached((const scalar *)A.values + k + u * stride) : scalar{};
            x[u] = panel.load(inside ? load_cached(A.column_indices + k + u * stride) : 0);
        }
#pragma unroll
        for (int u = 0; u < N; u++)
            if (k + u * stride < end)
                sum.add(a[u], x[u]);
    }

    /* The sum over nonzeros [begin, end), of which each of 2^lane_bits lanes takes a part. */
    template <int N, class Panel>
    static __device__ __forceinline__ auto reduce_row(const rz_csr &A, const Panel &panel,
                                                      int begin, int end, int lane_bits)
    {
        typename Panel::Sum sum = {};
        int lanes = 1 << lane_bits;
#pragma unroll 1
        for (int k = begin + (threadIdx.x & (lanes - 1)); k < end; k += N * lanes)
            add<N>(sum, A, panel, k, lanes, end);
        sum.sum_lanes(0, lane_bits);
        return sum;
    }

    /* A long row is left to the whole warp. */
    template <class Panel>
    static __device__ __forceinline__ void multiply(const rz_persistent_args &v, Rows rows,
                                                    Panel &panel)
    {
        const rz_csr &A = v.csr.A;
        bool is_leader_lane = (threadIdx.x & ((1 << v.lane_bits) - 1)) == 0;
        for (unsigned local = threadIdx.x >> v.lane_bits; __any_sync(ALL_LANES, local < rows.count);
             local += blockDim.x >> v.lane_bits) {
            int begin = (int)A.row_offsets[rows.first + min(local, rows.count)];
            int end = (int)A.row_offsets[rows.first + min(local + 1, rows.count)];
            bool is_long = end - begin > MAX_NONZEROS_PER_LANE << v.lane_bits;
            auto sum = reduce_row<UNROLL / 2>(A, panel, begin, is_long ? begin : end, v.lane_bits);
            for (unsigned long_rows = __ballot_sync(ALL_LANES, is_long && is_leader_lane);
                 long_rows; long_rows &= long_rows - 1) {
                unsigned leader = __ffs(long_rows) - 1;
                auto by_warp =
                    reduce_row<UNROLL>(A, panel, __shfl_sync(ALL_LANES, begin, leader),
                                       __shfl_sync(ALL_LANES, end, leader), rz_count_bits(WARP));
                sum = threadIdx.x % WARP == leader ? by_warp : sum;
            }
            if (is_leader_lane && local < rows.count)
                panel.store(rows.first + local, sum, {});
        }
    }
};

/* Calls start(Tag<Spmv>) with the SpMV for the matrix. */
template <class Start>
static void dispatch_spmv(const rz_persistent_args &v, Start start)
{
    if (v.format == RITZ_FORMAT_CSR)
        return start(Tag<CsrSpmv>{});
    if (v.format == RITZ_FORMAT_ROW_TABLE)
        return start(Tag<DiaSpmv<1, Values::table>>{});
    bool is_sell = v.format == RITZ_FORMAT_SLICES;
    with_block(is_sell ? v.sell.block : v.dia.block, [&](auto block) {
        constexpr int B = decltype(block)::value;
        if (is_sell)
            start(Tag<SellSpmv<B>>{});
        else if (v.dia.half)
            start(Tag<DiaSpmv<B, Values::half>>{});
        else
            start(Tag<DiaSpmv<B, Values::whole>>{});
    });
}

#endif
