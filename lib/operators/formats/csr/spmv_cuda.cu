/* Load-balanced CSR SpMV. A block takes a chunk. Scattered reads of x are the bottleneck, so what
 * counts is that every multiprocessor gets the same number of them. */
#include "operators/formats/csr/layout.h"
#include "operators/formats/spmv_cuda.cuh"

constexpr int WARP_BITS = 5, BATCH = RZ_CHUNK_CAPACITY / THREADS, LONGEST_SHARE = 16;

/* The products of entries k, k + stride, ... from `base` that lie in [begin, end); else zeros. */
template <int N, class Panel>
static __device__ void load_terms(typename Panel::Sum *term, const rz_csr &A, const Panel &panel,
                                  int64_t base, int k, int stride, int begin, int end)
{
    const int32_t *column = A.column_indices + base + k;
    const scalar *value = (const scalar *)A.values + base + k;
    int32_t j[N];
    scalar a[N];
    typename Panel::Sum x[N];
#pragma unroll
    for (int u = 0; u < N; u++) {
        bool inside = k + u * stride >= begin && k + u * stride < end;
        j[u] = inside ? load_once(column + u * stride) : -1;
        a[u] = inside ? load_once(value + u * stride) : scalar{};
    }
#pragma unroll
    for (int u = 0; u < N; u++)
        x[u] = j[u] >= 0 ? panel.load(j[u]) : typename Panel::Sum{};
#pragma unroll
    for (int u = 0; u < N; u++) {
        term[u] = {};
        term[u].add(a[u], x[u]);
    }
}

/* A chunk's entries count from `base`, which is aligned. */
struct Chunk {
    int64_t number, base;
    int begin, end, first, last; /* entries [begin, end) and rows [first, last) */
    bool split[2];               /* its first row began earlier; its last goes on */

    __device__ Chunk(int64_t c, rz_chunk from, rz_chunk to)
        : number(c), base(from.entry / WARP * WARP), begin((int)(from.entry - base)),
          end((int)(to.entry - base)), first(from.row),
          last(to.row + to.splits), split{from.splits != 0,
                                          to.splits && !(from.splits && from.row == to.row)}
    {
    }
};

/* A thread's row in one pass over a chunk. As many teams share it as keep the whole block busy. */
template <class Panel>
struct Row {
    using Sum = typename Panel::Sum;
    int i, begin, end;
    typename Panel::Extras extras;

    __device__ Row(const rz_csr &A, const Panel &panel, const Chunk &chunk, int own) : i(own)
    {
        auto clipped = [&](int row) {
            int64_t k = load_once(A.row_offsets + min(row, chunk.last)) - chunk.base;
            return (int)rz_max(chunk.begin, rz_min(k, chunk.end));
        };
        begin = clipped(i);
        end = clipped(i + 1);
        extras = panel.extras(min(i, A.rows - 1));
    }

    /* add(sum, k, stride, end) adds the products of entries k, k + stride, ... */
    template <class Add>
    __device__ Sum sum(const Panel &panel, int row_bits, Add add) const
    {
        int lane = threadIdx.x % WARP, in_row = lane & ((1 << row_bits) - 1);
        int teams = 1 << (row_bits - panel.lane_group_bits);
        bool is_long = end - begin > LONGEST_SHARE * teams && row_bits < WARP_BITS;
        Sum total = {};
        add(total, begin + (in_row >> panel.lane_group_bits), teams, is_long ? begin : end);
        total.sum_lanes(panel.lane_group_bits, row_bits);
        for (unsigned leaders = __ballot_sync(ALL_LANES, is_long && in_row == 0); leaders;
             leaders &= leaders - 1) {
            int leader = __ffs(leaders) - 1;
            int its_begin = __shfl_sync(ALL_LANES, begin, leader),
                its_end = __shfl_sync(ALL_LANES, end, leader);
            Sum by_warp = {};
            add(by_warp, its_begin + (lane >> panel.lane_group_bits), WARP >> panel.lane_group_bits,
                its_end);
            by_warp.sum_lanes(panel.lane_group_bits, WARP_BITS);
            if (lane - in_row == leader)
                total = by_warp;
        }
        return total;
    }
};

/* Where a chunk leaves its part of a split row: side 0 for its first row, side 1 for its last. */
template <class Panel>
static __device__ typename Panel::Sum *part_of(const rz_csr_layout &m, const Panel &panel,
                                               int64_t chunk, int side)
{
    scalar *columns = (scalar *)m.part + (2 * chunk + side) * RZ_PART_COLUMNS;
    return (typename Panel::Sum *)columns + (threadIdx.x & ((1 << panel.lane_group_bits) - 1));
}

/* Run by the warp in which one team has just left a part of the row that `cut` splits. The last
 * chunk to do so adds them all, in their own order. */
template <class Panel>
static __device__ void join_parts(const rz_csr_layout &m, Panel &panel, rz_chunk cut)
{
    int lane = threadIdx.x % WARP, first = cut.first, last = cut.last;
    __syncwarp();
    if (!__any_sync(ALL_LANES, lane == 0 && arrives_last(&m.arrived[first], last - first + 1)))
        return;
    __syncwarp();
    typename Panel::Extras extras = panel.extras(cut.row);
    typename Panel::Sum sum = {};
#pragma unroll 4
    for (int64_t c = first + (lane >> panel.lane_group_bits); c <= last;
         c += WARP >> panel.lane_group_bits)
        sum += load_fresh(part_of(m, panel, c, c == first));
    sum.sum_lanes(panel.lane_group_bits, WARP_BITS);
    if (lane >> panel.lane_group_bits == 0)
        panel.store_joined(cut.row, sum, extras);
}

template <class Panel>
static __device__ void multiply_chunk(const rz_csr_layout &m, Panel &panel, const Chunk &chunk)
{
    using Sum = typename Panel::Sum;
    int rows = chunk.last - chunk.first;
    int row_bits = max(panel.lane_group_bits, min(31 - __clz(THREADS / max(rows, 1)), WARP_BITS));
    Row<Panel> row(m.A, panel, chunk, chunk.first + (threadIdx.x >> row_bits));

    __shared__ __align__(16) char room[Panel::single ? RZ_CHUNK_CAPACITY * sizeof(Sum) : 1];
    Sum *staged = (Sum *)room;
    if constexpr (Panel::single) { /* products go through shared memory, so that reads coalesce */
        Sum term[BATCH];
        load_terms<BATCH>(term, m.A, panel, chunk.base, threadIdx.x, THREADS, chunk.begin,
                          chunk.end);
        __syncthreads();
        for (int u = 0; u < BATCH; u++)
            staged[u * THREADS + threadIdx.x] = term[u];
        __syncthreads();
    }
    auto add = [&](Sum &sum, int k, int stride, int end) {
        constexpr int N = 4;
        for (Sum term[N]; k < end; k += N * stride) {
            if constexpr (!Panel::single)
                load_terms<N>(term, m.A, panel, chunk.base, k, stride, 0, end);
            for (int u = 0; u < N; u++)
                sum += !Panel::single         ? term[u]
                       : k + u * stride < end ? staged[k + u * stride]
                                              : Sum{};
        }
    };
    for (int done = THREADS >> row_bits;; done += THREADS >> row_bits) {
        Sum sum = row.sum(panel, row_bits, add);
        bool holds_sum = row.i < chunk.last &&
                         (threadIdx.x & ((1 << row_bits) - 1)) >> panel.lane_group_bits == 0;
        bool is_part[2] = {chunk.split[0] && row.i == chunk.first,
                           chunk.split[1] && row.i == chunk.last - 1};
        if (holds_sum && (is_part[0] || is_part[1])) {
            *part_of(m, panel, chunk.number, is_part[1]) = sum;
            panel.add_to_dot(sum, row.extras, is_part[1]);
        } else if (holds_sum) {
            panel.store(row.i, sum, row.extras);
        }
#pragma unroll 1
        for (int side = 0; side < 2; side++)
            if (__any_sync(ALL_LANES, side ? is_part[1] : is_part[0]))
                join_parts(m, panel, m.chunk[chunk.number + side]);
        if (done >= rows)
            return;
        row = Row<Panel>(m.A, panel, chunk, row.i + (THREADS >> row_bits));
    }
}

template <class Panel>
static __global__ void __launch_bounds__(THREADS, resident(4))
    csr_spmv(Grid grid, const __grid_constant__ rz_csr_spmv_args v, Split split)
{
    if (!grid.enter())
        return;
    const rz_csr_layout &m = v.layout;
    Panel panel(v.product, split);
    panel.select(0);
    rz_chunk from = m.chunk[blockIdx.x], to = m.chunk[rz_min(blockIdx.x + 1, m.chunks)];
    for (int64_t c = blockIdx.x; c < m.chunks; c += gridDim.x) {
        Chunk chunk(c, from, to);
        from = m.chunk[rz_min(c + gridDim.x, m.chunks)];
        to = m.chunk[rz_min(c + gridDim.x + 1, m.chunks)];
        multiply_chunk(m, panel, chunk);
    }
    panel.finish(grid);
}

/* The product for `count` of the columns, from `first` on. */
static rz_spmv_args some_columns(rz_spmv_args p, int64_t first, int64_t count)
{
    int64_t shift = first * p.y_strides.column;
    p.x = (const scalar *)p.x + first * p.x_strides.column;
    p.y = (scalar *)p.y + shift;
    for (rz_term &added : p.add)
        added.vector = added.vector ? (const scalar *)added.vector + shift : nullptr;
    p.columns = rz_min(count, p.columns - first);
    return p;
}

/* The reads of x fare best when it is a single column, or adjacent ones. */
template <class Panel>
static void in_passes(ritz_context *ctx, const rz_csr_spmv_args &all, int64_t columns)
{
    for (int64_t first = 0; first < all.product.columns; first += columns) {
        rz_csr_spmv_args v = {some_columns(all.product, first, columns), all.layout};
        Split split = Panel::single ? Split{0, 1} : adjacent_split(v.product, WARP_BITS);
        Shape shape = {v.layout.chunks, THREADS};
        /* Multiprocessors differ in speed. Over many turns that outweighs the cost of more
         * blocks. */
        shape.waves = v.layout.chunks > MAX_SUMMING_BLOCKS ? MAX_SUMMING_BLOCKS : 1;
        launch(ctx, csr_spmv<Panel>, shape, v, split);
    }
}

extern "C" void RZ_TYPED(rz_csr_spmv_gpu)(ritz_context *ctx, int64_t, const void *arguments)
{
    const rz_csr_spmv_args &v = *(const rz_csr_spmv_args *)arguments;
    int64_t widest = AdjacentColumns::width << AdjacentColumns::max_lane_group_bits;
    if (v.product.columns > 1 && AdjacentColumns::suits(v.product))
        in_passes<AdjacentColumns>(ctx, v, rz_min(widest, RZ_PART_COLUMNS));
    else
        in_passes<Column<true>>(ctx, v, 1);
}
