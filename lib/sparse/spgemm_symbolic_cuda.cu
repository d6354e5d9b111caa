/* The symbolic phase of SpGEMM. A group of lanes gathers a row's columns in a hash table in shared
 * memory; a row that overflows it goes to a whole block, with a bitmap. */
#include "sparse/spgemm_cuda.cuh"

namespace
{

constexpr int THREADS = 256, SLOTS_PER_LANE = 16, COLUMNS_PER_LANE = 8, EMPTY = -1, AHEAD = 4;

/* A group has 2^group_bits lanes, and 2^across_bits of them share a row of B. */
struct Lanes {
    int group_bits, across_bits;
};

/* Calls visit(j) for each term of row i, until it returns false. */
template <class Visit>
__device__ void for_terms(const rz_spgemm_args &v, int64_t i, int lane, Lanes lanes, Visit visit)
{
    int across = 1 << lanes.across_bits, along = 1 << (lanes.group_bits - lanes.across_bits);
    int64_t end = v.A.row_offsets[i + 1];
    for (int64_t k = v.A.row_offsets[i] + (lane >> lanes.across_bits); k < end; k += along) {
        int32_t row = v.A.column_indices[k];
        int64_t begin = v.B.row_offsets[row];
        int count = (int)(v.B.row_offsets[row + 1] - begin);
        const int32_t *column = v.B.column_indices + begin;
        for (int e = lane & (across - 1); e < count; e += AHEAD * across) {
            int32_t j[AHEAD];
#pragma unroll
            for (int u = 0; u < AHEAD; u++)
                j[u] = e + u * across < count ? __ldca(column + e + u * across) : EMPTY;
#pragma unroll
            for (int u = 0; u < AHEAD; u++)
                if (j[u] != EMPTY && !visit(j[u]))
                    return;
        }
    }
}

__global__ void __launch_bounds__(THREADS)
    short_rows(Grid grid, const __grid_constant__ rz_spgemm_args v, Lanes lanes)
{
    __shared__ int4 tables[THREADS * SLOTS_PER_LANE / 4];
    __shared__ int32_t lists[THREADS * COLUMNS_PER_LANE + THREADS / 4];
    __shared__ int counts[THREADS];
    if (!grid.enter())
        return;
    int size = 1 << lanes.group_bits, lane = threadIdx.x & (size - 1), leader = threadIdx.x - lane;
    int group = threadIdx.x >> lanes.group_bits; /* staggers the groups over the banks */
    int capacity = size * COLUMNS_PER_LANE,
        slot_bits = lanes.group_bits + rz_count_bits(SLOTS_PER_LANE);
    int32_t *table = (int32_t *)tables + leader * SLOTS_PER_LANE,
            *list = lists + leader * COLUMNS_PER_LANE + group;
    int *count = &counts[leader];

    for (int64_t thread = thread_in_grid();
         (thread - threadIdx.x % WARP) >> lanes.group_bits < v.A.rows;
         thread += threads_in_grid()) {
        int64_t i = thread >> lanes.group_bits;
        __syncwarp();
        for (int s = 0; s < SLOTS_PER_LANE / 4; s++)
            tables[(threadIdx.x / WARP * (SLOTS_PER_LANE / 4) + s) * WARP + threadIdx.x % WARP] =
                make_int4(EMPTY, EMPTY, EMPTY, EMPTY);
        if (lane == 0)
            *count = 0;
        __syncwarp();
        /* A lane stops at its first column past the capacity, so the table never fills. */
        if (i < v.A.rows && !(v.wanted && v.wanted[i] < 0))
            for_terms(v, i, lane, lanes, [&](int32_t j) {
                for (unsigned slot = (j + group * 0x10001u) * 0x9e3779b1u >> (32 - slot_bits);;
                     slot = (slot + 1) & ((1 << slot_bits) - 1)) {
                    int32_t held = atomicCAS(&table[slot], EMPTY, j);
                    if (held == j)
                        return true;
                    if (held == EMPTY) {
                        int place = atomicAdd(count, 1);
                        if (place < capacity)
                            list[place] = j;
                        return place < capacity;
                    }
                }
            });
        __syncwarp();
        int found = *count;
        if (!v.C.column_indices && lane == 0 && i < v.A.rows) {
            v.C.row_offsets[i] = found;
            if (found > capacity)
                v.long_rows[1 + atomicAdd(v.long_rows, 1)] = (int32_t)i;
        }
        for (int place = lane; v.C.column_indices && found <= capacity && place < found;
             place += size) {
            int32_t j = list[place], rank = 0;
            for (int other = 0; other < found; other++)
                rank += list[other] < j;
            v.C.column_indices[v.C.row_offsets[i] + rank] = j;
        }
    }
}

constexpr int WORDS_PER_THREAD = 15, WINDOW = THREADS * WORDS_PER_THREAD * 32;

/* Takes a range of columns at a time, each starting at the lowest that is still to come. */
__global__ void __launch_bounds__(THREADS)
    long_rows(Grid grid, const __grid_constant__ rz_spgemm_args v, Lanes lanes)
{
    __shared__ unsigned bitmap[THREADS * WORDS_PER_THREAD];
    __shared__ int counts[THREADS], next_window;
    if (!grid.enter())
        return;
    unsigned *words = bitmap + threadIdx.x * WORDS_PER_THREAD;
    for (int listed = blockIdx.x; listed < v.long_rows[0]; listed += gridDim.x) {
        int64_t i = v.long_rows[1 + listed], found = 0;
        for (int window = 0; window < INT32_MAX;) {
            __syncthreads();
            for (int w = 0; w < WORDS_PER_THREAD; w++)
                words[w] = 0;
            if (threadIdx.x == 0)
                next_window = INT32_MAX;
            __syncthreads();
            int lowest_left = INT32_MAX, count = 0;
            for_terms(v, i, threadIdx.x, lanes, [&](int32_t j) {
                if (j - window >= WINDOW)
                    lowest_left = min(lowest_left, j);
                else if (j >= window)
                    atomicOr(&bitmap[(j - window) / 32], 1u << (j - window) % 32);
                return true;
            });
            atomicMin(&next_window, lowest_left);
            __syncthreads();
            for (int w = 0; w < WORDS_PER_THREAD; w++)
                count += __popc(words[w]);
            counts[threadIdx.x] = count;
            __syncthreads();
            int64_t to = found;
            for (int other = 0; other < THREADS; other++) {
                to += other < threadIdx.x ? counts[other] : 0;
                found += counts[other];
            }
            for (int w = 0; v.C.column_indices && w < WORDS_PER_THREAD; w++)
                for (unsigned bits = words[w]; bits; bits &= bits - 1)
                    v.C.column_indices[v.C.row_offsets[i] + to++] =
                        window + (threadIdx.x * WORDS_PER_THREAD + w) * 32 + __ffs(bits) - 1;
            window = next_window;
        }
        if (!v.C.column_indices && threadIdx.x == 0)
            v.C.row_offsets[i] = found;
    }
}

} // namespace

void rz_hash_pattern(ritz_context *ctx, const rz_spgemm_args &v)
{
    int64_t rows = v.A.rows;
    int64_t of_A = rz_ceil_div(v.A.nonzero_count, rz_max(v.A.rows, 1));
    int64_t of_B = rz_ceil_div(v.B.nonzero_count, rz_max(v.B.rows, 1));
    Lanes lanes = {(int)rz_max(
        2, rz_min(rz_count_bits(rz_ceil_div(of_A * of_B, COLUMNS_PER_LANE)), rz_count_bits(WARP)))};
    lanes.across_bits = (int)rz_min(rz_max(rz_count_bits(of_B) - 2, 0), lanes.group_bits);
    launch(ctx, short_rows, {rz_ceil_div(rows << lanes.group_bits, THREADS), THREADS}, v, lanes);
    launch(ctx, long_rows, {rows, THREADS}, v, Lanes{rz_count_bits(THREADS), lanes.across_bits});
}
