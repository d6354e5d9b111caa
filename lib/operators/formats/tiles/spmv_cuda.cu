/* SpMV in the symmetric tile format. Traffic: 2 + 8 B^2 bytes a stored block in FP64, and about 9 a
 * node. A thread block takes a tile in three phases: gather x, multiply, add up the slots. The
 * first and last move few bytes, so the tile's entries are prefetched before any of them. */
#include "operators/formats/spmv_cuda.cuh"
#include "operators/formats/tiles/layout.h"

namespace
{

/* More than this for each resident tile would push the L2 cache's other contents out. */
constexpr int MAX_PREFETCHED_BYTES = 48 << 10;

/* A tile's lists are prefetched by the tile this far before it, a few microseconds early. */
constexpr int TILES_AHEAD = 256;

/* The shuffle keeps the address in a register: the compiler would work it out for each use. */
__device__ scalar *shared_memory()
{
    extern __shared__ int4 shared[];
    unsigned address = __shfl_sync(ALL_LANES, (unsigned)__cvta_generic_to_shared(shared), 0);
    return (scalar *)__cvta_shared_to_generic(address);
}

/* A lane and the start of its slice, as loaded: taking them apart would wait for the loads. */
struct Lane {
    int word, start;
};

template <int B, int WIDTH, int UNROLL>
struct Tile {
    static constexpr int WARPS = WIDTH / WARP;
    const rz_tiles_layout &T;
    const rz_spmv_args &p;
    rz_tile tile;
    int64_t first_slice;
    int rows, reach, entries;
    scalar *x, *slots;

    __device__ Tile(const rz_tiles_spmv_args &v, int t, scalar *shared)
        : T(v.layout), p(v.product), tile(T.tile[t]), first_slice(rz_get_first_slice(t, tile.first))
    {
        rz_tile next = T.tile[t + 1];
        rows = next.first - tile.first;
        reach = rows + next.halo - tile.halo;
        entries = (int)(next.entry - tile.entry);
        x = shared;
        slots = shared + reach * B;
    }

    __device__ const scalar *values() const
    {
        return (const scalar *)T.value + tile.entry * B * B;
    }

    __device__ void send_for_entries(int max_bytes) const
    {
        prefetch_range(values(), min(entries * B * B, max_bytes / (int)sizeof(scalar)));
        prefetch_range(T.code + tile.entry, min(entries, max_bytes));
    }

    __device__ void send_for_lists() const
    {
        prefetch_range(T.lane + tile.first, rows);
        prefetch_range(T.start + first_slice, rows / WARP);
        prefetch_range((p.in_internal_order ? T.halo : T.external_halo) + tile.halo * B,
                       (reach - rows) * B);
        if (!p.in_internal_order)
            prefetch_range(T.order + tile.first * B, rows * B);
        else if (p.x_strides.row == 1)
            prefetch_range((const scalar *)p.x + tile.first * B, rows * B);
    }

    __device__ void gather(int64_t column) const
    {
        constexpr int BATCH = 1024 / WIDTH + (B > 1);
        const scalar *from = (const scalar *)p.x + column * p.x_strides.column;
        for (int first = threadIdx.x; first < reach * B; first += BATCH * WIDTH) {
            unsigned index[BATCH];
            scalar loaded[BATCH];
#pragma unroll
            for (int u = 0; u < BATCH; u++)
                index[u] = rz_get_tile_element(&T, B, tile, rows, p.in_internal_order,
                                               min(first + u * WIDTH, reach * B - 1));
#pragma unroll
            for (int u = 0; u < BATCH; u++)
                loaded[u] = load_cached(from + (size_t)index[u] * (unsigned)p.x_strides.row);
#pragma unroll
            for (int u = 0; u < BATCH; u++)
                if (first + u * WIDTH < reach * B)
                    x[first + u * WIDTH] = loaded[u];
        }
    }

    /* Slices get shorter, so warps take them back and forth. */
    __device__ int slice_in(int round) const
    {
        int warp = threadIdx.x / WARP;
        return round * WARPS + (round % 2 ? WARPS - 1 - warp : warp);
    }

    __device__ Lane lane_in(int round) const
    {
        unsigned q = min(slice_in(round) * WARP + (int)(threadIdx.x % WARP), rows - 1);
        return {load_cached((const int *)(T.lane + tile.first) + q),
                (int)load_cached(T.start + first_slice + q / WARP)};
    }

    __device__ void multiply_entry(bool exists, unsigned code, const scalar *a, const scalar *own,
                                   const scalar *other, scalar *sum) const
    {
        unsigned layer = code >> RZ_TILE_BITS, slot = code + layer * (rows - RZ_TILE_INDEX_LIMIT);
        scalar mirrored[B] = {};
        for (int e = 0; e < B * B; e++) {
            bool counts = B == 1 || !is_zero(a[e]); /* padding must not multiply a NaN */
            if (counts && exists)
                sum[e / B] += a[e] * other[e % B];
            if (counts)
                mirrored[e % B] += conjugate(a[e]) * own[e / B];
        }
        for (int c = 0; c < B && layer; c++)
            slots[slot * B + c] = mirrored[c];
    }

    /* A lane that has ended loads what follows, and ignores it: guarded loads do not overlap. */
    __device__ void multiply(int round, Lane loaded) const
    {
        rz_lane lane = from_word<rz_lane>(loaded.word);
        int rank = threadIdx.x % WARP, start = (unsigned)loaded.start - (unsigned)tile.entry;
        bool exists = slice_in(round) * WARP + rank < rows;
        const uint16_t *codes = T.code + tile.entry + (start + rank);
        const scalar *value = values() + (start * B * B + rank);
        scalar own[B], sum[B] = {};
        for (int r = 0; r < B; r++)
            own[r] = x[lane.row * B + r];

        for (int left = exists ? lane.length : 0; __any_sync(ALL_LANES, left > 0); left -= UNROLL) {
            unsigned width[UNROLL], code[UNROLL];
            scalar a[UNROLL][B * B], other[UNROLL][B];
#pragma unroll
            for (int u = 0; u < UNROLL; u++)
                width[u] = __popc(__ballot_sync(ALL_LANES, u < left));
#pragma unroll
            for (int u = 0; u < UNROLL; u++) {
                code[u] = __ldcs(codes);
                codes += width[u];
                for (int e = 0; e < B * B; e++, value += width[u])
                    a[u][e] = load_once(value);
            }
            __syncwarp(); /* or the compiler delays some loads until others have arrived */
#pragma unroll
            for (int u = 0; u < UNROLL; u++) {
                code[u] = u < left ? code[u] : 0;
                for (int c = 0; c < B; c++)
                    other[u][c] = x[code[u] % RZ_TILE_INDEX_LIMIT * B + c];
            }
#pragma unroll
            for (int u = 0; u < UNROLL; u++)
                multiply_entry(u < left, code[u], a[u], own, other[u], sum);
        }
        for (int r = 0; r < B && exists; r++)
            slots[lane.row * B + r] = sum[r];
    }

    /* Stores element e of the tile, and returns its share of the dot. */
    __device__ double store(int e, int layers, int64_t column, bool dot_with_x) const
    {
        int32_t i = rz_get_tile_element(&T, B, tile, rows, p.in_internal_order, e);
        int64_t at = i * p.y_strides.row + column * p.y_strides.column;
        rz_epilogue_inputs extras = rz_load_epilogue_inputs(&p, at);
        extras.dot_with = dot_with_x ? x[e] : extras.dot_with;
        scalar sum = slots[e];
#pragma unroll 2
        for (int layer = 1; layer <= layers; layer++)
            sum += slots[layer * rows * B + e];
        return rz_store_at(&p, at, extras, sum);
    }

    /* Scalar rows go to the threads that already hold their counts of layers. */
    __device__ double store(Lane first, Lane second, int64_t column, bool dot_with_x) const
    {
        double dot = 0;
        for (int round = 0; B == 1 && slice_in(round) * WARP + threadIdx.x % WARP < rows; round++) {
            Lane lane = round == 0 ? first : round == 1 ? second : lane_in(round);
            dot += store(slice_in(round) * WARP + threadIdx.x % WARP,
                         from_word<rz_lane>(lane.word).mirrored, column, dot_with_x);
        }
        for (int e = threadIdx.x; B > 1 && e < rows * B; e += WIDTH)
            dot += store(e, load_cached(T.lane + tile.first + e / B).mirrored, column, dot_with_x);
        return dot;
    }
};

template <int B, int WIDTH, int RESIDENT, int UNROLL>
__global__ void __launch_bounds__(WIDTH, RESIDENT)
    tiles_spmv(Grid grid, const __grid_constant__ rz_tiles_spmv_args v, bool dot_with_x)
{
    scalar *shared = shared_memory();
    if (!grid.enter())
        return;
    double dot = 0;
    for (int t = blockIdx.x; t < v.layout.tiles; t += gridDim.x) {
        const Tile<B, WIDTH, UNROLL> tile(v, t, shared);
        if (threadIdx.x == WIDTH - 1)
            tile.send_for_entries(MAX_PREFETCHED_BYTES);
        for (int column = 0; column < v.product.columns; column++) {
            Lane first = tile.lane_in(0), second = tile.lane_in(1);
            tile.gather(column);
            __syncthreads();
            for (int round = 0; tile.slice_in(round) * WARP < tile.rows; round++)
                tile.multiply(round, round == 0   ? first
                                     : round == 1 ? second
                                                  : tile.lane_in(round));
            if (threadIdx.x == WIDTH / 2 - 1 &&
                t + TILES_AHEAD < v.layout.tiles) /* the idlest warp */
                Tile<B, WIDTH, UNROLL>(v, t + TILES_AHEAD, nullptr).send_for_lists();
            __syncthreads();
            dot += tile.store(first, second, column, dot_with_x);
            __syncthreads(); /* before x and the slots are written again */
        }
    }
    if (dot_with_x || v.product.dot_with)
        finish_dot(grid, v.product, dot);
}

/* Tiles differ in size, so the GPU hands them out as thread blocks end. */
template <int B, int WIDTH, int RESIDENT, int UNROLL>
void start(ritz_context *ctx, rz_tiles_spmv_args v)
{
    Shape shape = {v.layout.tiles, WIDTH, v.layout.capacity * B * sizeof(scalar),
                   MAX_SUMMING_BLOCKS};
    bool dot_with_x = v.product.dot_with == v.product.x; /* which shared memory holds */
    if (dot_with_x)
        v.product.dot_with = nullptr;
    launch(ctx, tiles_spmv<B, WIDTH, RESIDENT, UNROLL>, shape, v, dot_with_x);
}

} // namespace

extern "C" void RZ_TYPED(rz_tiles_spmv_gpu)(ritz_context *ctx, int64_t, const void *arguments)
{
    const rz_tiles_spmv_args &v = *(const rz_tiles_spmv_args *)arguments;
    with_block(v.layout.block, [&](auto block) {
        constexpr int B = decltype(block)::value;
        if constexpr (B == 1)
            start<B, 256, 4, RZ_COMPLEX ? 2 : 5>(ctx, v);
        else
            start<B, 192, 3, B == 2 ? 3 : 2>(ctx, v);
    });
}
