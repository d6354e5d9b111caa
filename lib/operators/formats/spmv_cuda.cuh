/* How an SpMV kernel's threads share the columns of X and Y, for the scalar type RZ_TYPE.
 *
 * A format's kernel is written once, over a Panel. A team of 2^lane_group_bits adjacent lanes works
 * on one row, and each of its threads holds a Pack of columns. Wider matrices take several groups
 * of teams.
 */
#ifndef RZ_FORMATS_SPMV_CUDA_CUH
#define RZ_FORMATS_SPMV_CUDA_CUH

#include "backend/cuda/grid.cuh"
#include "operators/formats/layout.h"

#include <type_traits>

constexpr int THREADS = 256;

/* Ends a batch of loads. Without it the compiler saves registers by waiting for each in turn. */
__device__ inline void in_flight()
{
    __syncwarp();
}

/* Loads of any size through one of CUDA's cache hints. */
template <int BYTES>
using Word = std::conditional_t<BYTES == 4, int, std::conditional_t<BYTES == 8, int2, int4>>;

template <class T>
__device__ T from_word(Word<sizeof(T)> word)
{
    T value;
    memcpy(&value, &word, sizeof value);
    return value;
}

template <class T>
__device__ T load_once(const T *address)
{
    return from_word<T>(__ldcs((const Word<sizeof(T)> *)address));
}

template <class T>
__device__ T load_cached(const T *address)
{
    return from_word<T>(__ldca((const Word<sizeof(T)> *)address));
}

/* What another block has written during this kernel. */
template <class T>
__device__ T load_fresh(const T *address)
{
    return from_word<T>(__ldcg((const Word<sizeof(T)> *)address));
}

/* Starts a run of memory on its way to the L2 cache. One thread asks for all of it. */
template <class T>
__device__ void prefetch_range([[maybe_unused]] const T *first, [[maybe_unused]] int count)
{
#if __CUDA_ARCH__ >= 900
    unsigned bytes = count * sizeof(T) / 16 * 16;
    if (bytes)
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"((size_t)first / 16 * 16),
                     "r"(bytes));
#endif
}

template <int N>
struct Pack {
    scalar of[N];

    __device__ void operator+=(const Pack &other)
    {
        for (int c = 0; c < N; c++)
            of[c] += other.of[c];
    }

    __device__ void add(scalar a, const Pack &x)
    {
        for (int c = 0; c < N; c++)
            of[c] += a * x.of[c];
    }

    /* Sums over the lanes whose numbers differ only in bits `low` to `high` - 1. */
    __device__ void sum_lanes(int low, int high)
    {
#pragma unroll 1
        for (int bit = low; bit < high; bit++)
            for (int c = 0; c < N; c++) {
                real re = __shfl_xor_sync(ALL_LANES, real_part(of[c]), 1 << bit);
                real im = RZ_COMPLEX ? __shfl_xor_sync(ALL_LANES, imag_part(of[c]), 1 << bit) : 0;
                of[c] += RZ_FROM_PARTS(re, im);
            }
    }
};

/* The launch's side of a panel. */
struct Split {
    int lane_group_bits, groups;
};

__device__ inline void finish_dot(const Grid &grid, const rz_spmv_args &p, double dot)
{
    if (p.has_partial_dot)
        grid.leave<1>(&dot, (rz_partial_sums *)p.dot);
    else if (grid.reduce<1, 1>(&dot))
        *p.dot = dot;
}

/* One column, which is the only case with a dot. Without gaps, addresses take one instruction. */
template <bool GAPS>
struct Column {
    using Sum = Pack<1>;
    using Extras = rz_epilogue_inputs;
    static constexpr bool single = true;
    static constexpr int lane_group_bits = 0, groups = 1;
    const rz_spmv_args &p;
    double dot = 0;

    __device__ Column(const rz_spmv_args &product, Split) : p(product) {}
    __device__ void select(int) {}
    __device__ Sum load(unsigned j) const
    {
        return {
            load_cached((const scalar *)p.x + (size_t)j * (GAPS ? (unsigned)p.x_strides.row : 1))};
    }
    __device__ Extras extras(unsigned i) const
    {
        return rz_load_epilogue_inputs(&p, GAPS ? i * p.y_strides.row : i);
    }
    __device__ void store(unsigned i, Sum sum, Extras fetched)
    {
        dot += rz_store_at(&p, GAPS ? i * p.y_strides.row : i, fetched, sum.of[0]);
    }
    /* A row that is summed in parts adds each to the dot where it arises, so that the order is
     * fixed; one of them brings the added vectors. */
    __device__ void add_to_dot(Sum part, Extras fetched, bool with_added)
    {
        for (scalar &added : fetched.added)
            added = with_added ? added : scalar{};
        dot += inner(fetched.dot_with, rz_apply_epilogue(&p, fetched, part.of[0]));
    }
    __device__ void store_joined(unsigned i, Sum sum, Extras fetched)
    {
        rz_store_at(&p, GAPS ? i * p.y_strides.row : i, fetched, sum.of[0]);
    }
    __device__ void finish(const Grid &grid)
    {
        if (p.dot_with)
            finish_dot(grid, p, dot);
    }
};

using OneColumn = Column<false>;

struct SeveralColumns {
    static constexpr bool single = false;
    const rz_spmv_args &p;
    int groups, first = 0;

    struct Extras {
    };
    __device__ Extras extras(unsigned) const
    {
        return {};
    }
    __device__ void finish(const Grid &) {}
};

/* Any strides: a thread takes four columns. */
struct FourColumns : SeveralColumns {
    static constexpr int width = 4, lane_group_bits = 0;
    using Sum = Pack<width>;
    const scalar *x[width];

    __device__ FourColumns(const rz_spmv_args &product, Split split)
        : SeveralColumns{product, split.groups}
    {
    }
    __device__ void select(int group)
    {
        first = group * width;
        for (int c = 0; c < width; c++)
            x[c] = (const scalar *)p.x + rz_min(first + c, p.columns - 1) * p.x_strides.column;
    }
    __device__ Sum load(unsigned j) const
    {
        Sum loaded;
        for (int c = 0; c < width; c++)
            loaded.of[c] = load_cached(x[c] + (size_t)j * (unsigned)p.x_strides.row);
        return loaded;
    }
    __device__ void store(int64_t i, Sum sum, Extras)
    {
        for (int c = 0; c < width; c++)
            if (first + c < p.columns)
                rz_store(&p, i, first + c, sum.of[c]);
    }
};

/* Row-major and aligned: a team reads adjacent columns, 16 bytes a thread. */
struct AdjacentColumns : SeveralColumns {
    static constexpr int width = sizeof(int4) / sizeof(scalar), max_lane_group_bits = 4;
    using Sum = Pack<width>;
    int lane_group_bits;
    const scalar *x;

    static bool suits(const rz_spmv_args &p)
    {
        auto aligned = [](const void *data, rz_strides strides) {
            return strides.column == 1 && strides.row % width == 0 &&
                   (size_t)data % sizeof(Sum) == 0;
        };
        return p.columns % width == 0 && aligned(p.x, p.x_strides) && aligned(p.y, p.y_strides);
    }
    __device__ AdjacentColumns(const rz_spmv_args &product, Split split)
        : SeveralColumns{product, split.groups}, lane_group_bits(split.lane_group_bits)
    {
    }
    __device__ void select(int group)
    {
        first = ((group << lane_group_bits) + (threadIdx.x & ((1 << lane_group_bits) - 1))) * width;
        x = (const scalar *)p.x + rz_min(first, p.columns - width);
    }
    __device__ Sum load(unsigned j) const
    {
        return load_cached((const Sum *)(x + (size_t)j * (unsigned)p.x_strides.row));
    }
    __device__ void store(int64_t i, Sum sum, Extras)
    {
        if (first >= p.columns)
            return;
        int64_t at = i * p.y_strides.row + first;
        for (int c = 0; c < width; c++)
            sum.of[c] = rz_apply_epilogue(&p, rz_load_epilogue_inputs(&p, at + c), sum.of[c]);
        int4 word;
        memcpy(&word, &sum, sizeof word);
        *(int4 *)((scalar *)p.y + at) = word;
    }
    __device__ void add_to_dot(Sum, Extras, bool) {}
    __device__ void store_joined(unsigned i, Sum sum, Extras)
    {
        store(i, sum, {});
    }
};

template <class Panel>
struct Tag {
    using type = Panel;
};

inline Split adjacent_split(const rz_spmv_args &p, int max_lane_group_bits)
{
    int64_t threads = p.columns / AdjacentColumns::width;
    int bits = (int)rz_min(threads > 1 ? rz_count_bits(threads) : 0,
                           rz_min(max_lane_group_bits, AdjacentColumns::max_lane_group_bits));
    return {bits, (int)rz_ceil_div(threads, 1 << bits)};
}

/* Calls start(Tag<Panel>, Split) with the panel that suits the product. */
template <class Start>
void with_panel(const rz_spmv_args &p, int max_lane_group_bits, Start start)
{
    if (p.columns == 1 && p.x_strides.row == 1 && p.y_strides.row == 1)
        start(Tag<OneColumn>{}, Split{0, 1});
    else if (AdjacentColumns::suits(p))
        start(Tag<AdjacentColumns>{}, adjacent_split(p, max_lane_group_bits));
    else
        start(Tag<FourColumns>{}, Split{0, (int)rz_ceil_div(p.columns, FourColumns::width)});
}

/* Calls start(std::integral_constant<int, B>). Blocks are for real types. */
template <class Start>
void with_block(int block, Start start)
{
    if (block == 1)
        start(std::integral_constant<int, 1>{});
    else if (block == 2)
        start(std::integral_constant < int, RZ_COMPLEX ? 1 : 2 > {});
    else
        start(std::integral_constant < int, RZ_COMPLEX ? 1 : 3 > {});
}

#endif
