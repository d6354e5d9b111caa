/* The numeric phase of SpGEMM, for the scalar type RZ_TYPE. A group of lanes holds a row of C in
 * shared memory. It takes A's entries one after another and spreads each row of B over its lanes,
 * so no two lanes meet and the sums have a fixed order. */
#include "sparse/spgemm_cuda.cuh"

#if RZ_TYPE_CODE % 2 == 0 /* double precision only */

namespace
{

constexpr int THREADS = 128, ROWS_TO_FILL_A_GPU = 4096;

/* A segment of C's row. A longer row takes several passes over its terms. */
template <int B>
struct Window {
    scalar *sum; /* B rows of `count` blocks */
    int32_t *column;
    int count;

    /* The places of N columns, found side by side; -1 for those outside. `top` is half of a power
     * of two that is at least `count`. */
    template <int N>
    __device__ void find(const int32_t *j, int top, int *place) const
    {
        for (int u = 0; u < N; u++)
            place[u] = 0;
        for (int half = top; half; half /= 2)
#pragma unroll
            for (int u = 0; u < N; u++)
                if (int probe = min(place[u] + half, count - 1); column[probe] <= j[u])
                    place[u] = probe;
        for (int u = 0; u < N; u++)
            place[u] = column[place[u]] == j[u] ? place[u] : -1;
    }
};

/* Adds AHEAD entries of A, whose values start at `a` with rows `stride` apart, times their rows of
 * B. A lane takes one scalar column of each at a time. */
template <int B, int AHEAD>
__device__ void add_entries(const rz_csr &M, const Window<B> &window, int top, int size,
                            const scalar *a, int stride, const int64_t *begin, const int *width)
{
    int widest = 0;
    for (int u = 0; u < AHEAD; u++)
        widest = max(widest, width[u]);
    for (int at = threadIdx.x & (size - 1); __any_sync(ALL_LANES, at < widest); at += size) {
        int32_t j[AHEAD];
        scalar left[AHEAD][B * B], right[AHEAD][B];
#pragma unroll
        for (int u = 0; u < AHEAD; u++) {
            bool exists = at < width[u];
            j[u] = exists ? M.column_indices[begin[u] + at / B] : -1;
            for (int q = 0; q < B; q++)
                right[u][q] = exists
                                  ? ((const scalar *)M.values)[begin[u] * B * B + q * width[u] + at]
                                  : scalar{};
            for (int e = 0; e < B * B; e++)
                left[u][e] = exists ? a[(int64_t)(e / B) * stride + u * B + e % B] : scalar{};
        }
        __syncwarp();
        int place[AHEAD];
        if (window.count)
            window.template find<AHEAD>(j, top, place);
#pragma unroll
        for (int u = 0; u < AHEAD; u++) {
            for (int r = 0; r < B && j[u] >= 0 && place[u] >= 0; r++) {
                scalar &to = window.sum[(r * window.count + place[u]) * B + at % B], total = to;
                for (int q = 0; q < B; q++)
                    total += left[u][r * B + q] * right[u][q];
                to = total;
            }
            __syncwarp();
        }
    }
}

/* Every lane of the warp takes each turn of these loops, whatever its own row needs. */
template <int B>
__device__ void add_terms(const rz_spgemm_args &v, const Window<B> &window, int64_t first,
                          int length, int size)
{
    constexpr int AHEAD = B == 1 ? 4 : RZ_COMPLEX ? 1 : 2;
    int lane = threadIdx.x & (size - 1), top = 1;
    while (__any_sync(ALL_LANES, 2 * top < window.count))
        top *= 2;
    const scalar *a = (const scalar *)v.A.values + first * B * B;
    for (int batch = 0; __any_sync(ALL_LANES, batch < length); batch += size) {
        int32_t row = batch + lane < length ? v.A.column_indices[first + batch + lane] : -1;
        int64_t own_begin = row >= 0 ? v.B.row_offsets[row] : 0;
        int own_width = row >= 0 ? (int)(v.B.row_offsets[row + 1] - own_begin) * B : 0;
        for (int k = 0; k < size && __any_sync(ALL_LANES, batch + k < length); k += AHEAD) {
            int64_t begin[AHEAD];
            int width[AHEAD];
#pragma unroll
            for (int u = 0; u < AHEAD; u++) {
                begin[u] = __shfl_sync(ALL_LANES, own_begin, k + u, size);
                width[u] = __shfl_sync(ALL_LANES, own_width, k + u, size);
            }
            add_entries<B, AHEAD>(v.B, window, top, size, a + (int64_t)(batch + k) * B, length * B,
                                  begin, width);
        }
    }
}

template <int B>
__global__ void __launch_bounds__(THREADS, B == 1 && !RZ_COMPLEX ? 7 : 4)
    sparse_values(Grid grid, const __grid_constant__ rz_spgemm_args v, int group_bits, int capacity)
{
    extern __shared__ int4 room[];
    if (!grid.enter())
        return;
    int size = 1 << group_bits, lane = threadIdx.x & (size - 1), group = threadIdx.x >> group_bits;
    scalar *sums = (scalar *)room;
    int32_t *columns = (int32_t *)(sums + (THREADS >> group_bits) * capacity * B * B);
    Window<B> window = {sums + group * capacity * B * B, columns + group * capacity};

    for (int64_t thread = thread_in_grid(); (thread - threadIdx.x % WARP) >> group_bits < v.A.rows;
         thread += threads_in_grid()) {
        int64_t i = rz_min(thread >> group_bits, v.A.rows), next = rz_min(i + 1, v.A.rows);
        int64_t first = v.C.row_offsets[i], of_A = v.A.row_offsets[i];
        int length = (int)(v.C.row_offsets[next] - first),
            terms = (int)(v.A.row_offsets[next] - of_A);
        for (int done = 0; __any_sync(ALL_LANES, done < length); done += capacity) {
            window.count = max(0, min(capacity, length - done));
            for (int place = lane; place < window.count; place += size)
                window.column[place] = v.C.column_indices[first + done + place];
            for (int at = lane; at < window.count * B * B; at += size)
                window.sum[at] = scalar{};
            __syncwarp();
            add_terms(v, window, of_A, window.count ? terms : 0, size);
            for (int r = 0; r < B; r++)
                for (int at = lane; at < window.count * B; at += size)
                    ((scalar *)v.C.values)[(first * B + (int64_t)r * length + done) * B + at] =
                        window.sum[r * window.count * B + at];
            __syncwarp();
        }
    }
}

template <int B>
void start(ritz_context *ctx, const rz_spgemm_args &v)
{
    constexpr int MAX_SHARED = 48 << 10, ENTRY = B * B * sizeof(scalar) + sizeof(int32_t);
    int64_t width = rz_ceil_div(v.B.nonzero_count * B, rz_max(v.B.rows, 1));
    int64_t capacity =
        (2 * v.C.nonzero_count / rz_max(v.C.rows, 1) + 5) | 1; /* odd, for the banks */
    int bits = (int)rz_max(2, rz_min(rz_count_bits(width), rz_count_bits(WARP)));
    if (v.A.rows < ROWS_TO_FILL_A_GPU)
        bits = rz_count_bits(WARP);
    while (1 << bits < WARP && (THREADS >> bits) * capacity * ENTRY > MAX_SHARED / 3)
        bits++;
    capacity = rz_min(capacity, MAX_SHARED / ENTRY / (THREADS >> bits));
    launch(ctx, sparse_values<B>,
           {rz_ceil_div((int64_t)v.A.rows << bits, THREADS), THREADS,
            (size_t)(THREADS >> bits) * capacity * ENTRY},
           v, bits, (int)capacity);
}

} // namespace

void RZ_TYPED(rz_sum_on_pattern)(ritz_context *ctx, const rz_spgemm_args &v)
{
    (v.A.block == 1 ? start<1> : v.A.block == 2 ? start<2> : start<3>)(ctx, v);
}

#endif
