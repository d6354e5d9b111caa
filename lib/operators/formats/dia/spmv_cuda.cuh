/* A thread's row of a DIA SpMV. A column past either edge is clamped to the last, where the value
 * is zero: so nothing branches. */
#ifndef RZ_DIA_SPMV_CUDA_CUH
#define RZ_DIA_SPMV_CUDA_CUH

#include "operators/formats/dia/layout.h"
#include "operators/formats/spmv_cuda.cuh"

enum class Values { whole, half, table };

template <int B, Values VALUES, class Panel>
struct Row {
    using Sum = typename Panel::Sum;
    const rz_dia_layout &D;
    const Panel &panel;
    unsigned i, slot; /* the block row, and where its values start */
    Sum sum[B];

    template <bool MIRRORED>
    struct Term {
        scalar a[B * B];
        Sum x[B];

        __device__ void load(const Row &row, int d, int offset)
        {
            const rz_dia_layout &D = row.D;
            unsigned j = min(MIRRORED ? row.i - offset : row.i + offset, (unsigned)D.cols - 1);
            const scalar *plane =
                (const scalar *)D.value + (VALUES == Values::table ? d : d * B * B * D.pitch);
            for (int e = 0; e < B * B; e++)
                a[e] = load_cached(plane + e * D.pitch + (MIRRORED ? j : row.slot));
            for (int c = 0; c < B; c++)
                x[c] = row.panel.load(j * B + c);
        }

        __device__ void add_to(Sum *sum) const
        {
            for (int e = 0; e < B * B; e++)
                if (!is_zero(a[e])) /* padding must not multiply a NaN */
                    sum[MIRRORED ? e % B : e / B].add(MIRRORED ? conjugate(a[e]) : a[e],
                                                      x[MIRRORED ? e / B : e % B]);
        }
    };

    /* Adds N diagonals from `first` on, with their mirror images. */
    template <int N>
    __device__ void add_batch(int first)
    {
        int listed = min(first, RZ_LISTED_DIAGONALS - RZ_MAX_BATCH_LENGTH);
        Term<false> upper[N];
        Term<true> lower[N];
#pragma unroll
        for (int u = 0; u < N; u++) {
            int offset = D.offset[listed + u] + (first - listed);
            upper[u].load(*this, first + u, offset);
            if (VALUES == Values::half)
                lower[u].load(*this, first + u, offset);
        }
        in_flight();
#pragma unroll
        for (int u = 0; u < N; u++) {
            upper[u].add_to(sum);
            if (VALUES == Values::half)
                lower[u].add_to(sum);
        }
    }

    /* Adds the fewer than N diagonals that are left, as one batch. */
    template <int N>
    __device__ void add_rest(int first)
    {
        if constexpr (N > 1)
            D.count - first == N - 1 ? add_batch<N - 1>(first) : add_rest<N - 1>(first);
    }

    template <int UNROLL>
    __device__ void add_all()
    {
        Term<false> middle;
        int d = VALUES == Values::half;
        if (VALUES == Values::half)
            middle.load(*this, 0, 0);
        if (VALUES == Values::half && B > 1)
            middle.add_to(sum);
#pragma unroll 1
        for (; d + UNROLL <= D.count; d += UNROLL)
            add_batch<UNROLL>(d);
        add_rest<UNROLL>(d);
        if (VALUES == Values::half && B == 1)
            middle.add_to(sum);
    }
};

#endif
