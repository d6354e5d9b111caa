/* SpGEMM by Gustavson's method. Each thread gathers a row in a hash table, whose size follows the
 * longest row and not the number of columns. */
#include "backend/cpu/interrupt.h"
#include "backend/cpu/simd.h"
#include "sparse/spgemm.h"

#include <omp.h>

#if RZ_TYPE_CODE % 2 == 0 /* double precision only */

enum { ROWS_PER_TASK = 64, TASKS_PER_POLL = 4, MIN_ENTRIES_FOR_THREADS = 20000 };
enum { MIN_SLOTS = 4096, GROWTH = 16, TOO_LONG = -1, MAX_RANK_SORT_LENGTH = 256, RANK_STEP = 8 };

/* A slot holds row 2^32 + column, so the next row finds the table empty without clearing it. */
typedef struct {
    int64_t slots;    /* a power of two */
    int64_t capacity; /* for distinct columns */
    uint64_t *key;    /* of each slot */
    scalar *sum;      /* a block for each slot; zeros between rows */
    int32_t *found;   /* the row's columns, in the order that they came */
} row_table;

/* The rows of a 3 x 3 sum are padded to a vector's length. */
static inline int pitch_of(int B)
{
    return B == 3 ? 4 : B;
}

static inline uint64_t key_of(int32_t i, int32_t j)
{
    return (uint64_t)i << 32 | (uint32_t)j;
}

/* Where this key is, or belongs. Near columns get near slots, and never collide. */
static inline int64_t slot_of(const row_table *t, uint64_t key)
{
    uint64_t mask = t->slots - 1, slot = key & mask;
    while (__builtin_expect((t->key[slot] ^ key) - 1 < UINT32_MAX, 0)) /* same row, other column */
        slot = (slot + (rz_hash(key) | 1)) & mask;
    return (int64_t)slot;
}

static int64_t row_length(const rz_spgemm_args *v, const row_table *t, int32_t i)
{
    int64_t count = 0;
    for (int64_t k = v->A.row_offsets[i], last = v->A.row_offsets[i + 1]; k < last; k++) {
        int64_t begin = v->B.row_offsets[v->A.column_indices[k]],
                end = v->B.row_offsets[v->A.column_indices[k] + 1];
        if (count + end - begin > t->capacity)
            return TOO_LONG;
        for (int64_t e = begin; e < end; e++) {
            uint64_t key = key_of(i, v->B.column_indices[e]), *held = t->key + slot_of(t, key);
            count += *held != key;
            *held = key;
        }
    }
    return count;
}

/* sum += a b, where b's rows are `stride` apart. */
static inline void add_block(scalar *sum, const int B, const scalar *a, const scalar *b,
                             int64_t stride)
{
#if !RZ_COMPLEX
    typedef double padded __attribute__((vector_size(4 * sizeof(double)), aligned(8), may_alias));
    if (B == 3) {
        const scalar *middle = b + stride, *last = middle + stride;
        /* The last row may end the array; what follows the others fills the padding. */
        padded b0 = *(const padded *)b, b1 = *(const padded *)middle,
               b2 = {last[0], last[1], last[2]};
#pragma GCC unroll 3
        for (int r = 0; r < 3; r++)
            ((padded *)sum)[r] += a[3 * r] * b0 + a[3 * r + 1] * b1 + a[3 * r + 2] * b2;
        return;
    }
#endif
    for (int r = 0; r < B; r++)
        for (int c = 0; c < B; c++)
            for (int q = 0; q < B; q++)
                sum[r * pitch_of(B) + c] += a[r * B + q] * b[q * stride + c];
}

/* Block rows are too short for the hardware prefetcher. */
INLINED void fetch_row(const rz_csr *M, int64_t i)
{
    int64_t size = (int64_t)sizeof(scalar) * M->block * M->block;
    __builtin_prefetch(M->column_indices + M->row_offsets[i]);
    for (int64_t byte = M->row_offsets[i] * size; byte < M->row_offsets[i + 1] * size; byte += 64)
        __builtin_prefetch((const char *)M->values + byte);
}

static inline void gather_row(const rz_spgemm_args *v, const int B, const row_table *t, int32_t i)
{
    int64_t first = v->A.row_offsets[i], length = v->A.row_offsets[i + 1] - first, count = 0;
    for (int64_t k = 0; k < length; k++) {
        int64_t j = v->A.column_indices[first + k], begin = v->B.row_offsets[j],
                end = v->B.row_offsets[j + 1];
        const scalar *b = (const scalar *)v->B.values + begin * B * B;
        if (B > 1 && first + k + 1 < v->A.nonzero_count)
            fetch_row(&v->B, v->A.column_indices[first + k + 1]);
        scalar a[RZ_MAX_BLOCK * RZ_MAX_BLOCK] = {0};
#pragma GCC unroll 9
        for (int e = 0; e < B * B; e++)
            a[e] = ((const scalar *)v->A.values)[(first * B + e / B * length + k) * B + e % B];
        for (int64_t e = begin; e < end; e++, b += B) {
            int32_t column = v->B.column_indices[e];
            uint64_t key = key_of(i, column);
            int64_t slot = slot_of(t, key);
            t->found[count] = column;
            count += t->key[slot] != key;
            t->key[slot] = key;
            add_block(t->sum + slot * B * pitch_of(B), B, a, b, (end - begin) * B);
        }
    }
}

/* A column's position is the number of smaller ones. Counting them vectorises, and never
 * branches. */
static inline void rank_columns(int32_t *sorted, int32_t *column, int64_t count)
{
    for (int q = 0; q < RANK_STEP; q++)
        column[count + q] = INT32_MAX;
    for (int64_t first = 0; first < count; first += RANK_STEP) {
        int32_t place[RANK_STEP] = {0};
        for (int64_t k = 0; k < count; k++)
#pragma omp simd
            for (int q = 0; q < RANK_STEP; q++)
                place[q] += column[k] < column[first + q];
        for (int q = 0; q < rz_min(RANK_STEP, count - first); q++)
            sorted[place[q]] = column[first + q];
    }
}

static void shell_sort(int32_t *sorted, const int32_t *column, int64_t count)
{
    memcpy(sorted, column, count * sizeof *column);
    for (int64_t gap = count / 4 | 1; gap; gap = gap > 1 ? gap / 3 | 1 : 0)
        for (int64_t k = gap; k < count; k++) {
            int32_t moved = sorted[k];
            int64_t to = k;
            for (; to >= gap && sorted[to - gap] > moved; to -= gap)
                sorted[to] = sorted[to - gap];
            sorted[to] = moved;
        }
}

static inline void multiply_row(const rz_spgemm_args *v, const int B, const row_table *t, int32_t i)
{
    int64_t first = v->C.row_offsets[i], length = v->C.row_offsets[i + 1] - first;
    if (!length)
        return;
    gather_row(v, B, t, i);
    if (v->stage == RZ_SYMBOLIC_FILL && length <= MAX_RANK_SORT_LENGTH)
        rank_columns(v->C.column_indices + first, t->found, length);
    else if (v->stage == RZ_SYMBOLIC_FILL)
        shell_sort(v->C.column_indices + first, t->found, length);

    scalar *row = (scalar *)v->C.values + first * B * B;
    for (int64_t k = 0; k < length; k++) {
        scalar *sum =
            t->sum + slot_of(t, key_of(i, v->C.column_indices[first + k])) * B * pitch_of(B);
#pragma GCC unroll 3
        for (int r = 0; r < B; r++) {
            memcpy(row + (r * length + k) * B, sum + r * pitch_of(B), B * sizeof *sum);
            memset(sum + r * pitch_of(B), 0, pitch_of(B) * sizeof *sum);
        }
    }
}

/* Returns whether some row outgrew the table. With `again`, only such rows are counted. */
VECTORISED static bool process_rows(rz_spgemm_args v, row_table t, int32_t begin, int32_t end,
                                    bool again)
{
    bool outgrown = false;
    for (int32_t i = begin; i < end; i++)
        if (v.stage == RZ_SYMBOLIC_COUNT) {
            if (!again || v.C.row_offsets[i] == TOO_LONG)
                v.C.row_offsets[i] = v.wanted && v.wanted[i] < 0 ? 0 : row_length(&v, &t, i);
            outgrown |= v.C.row_offsets[i] == TOO_LONG;
        } else if (v.A.block == 1) {
            multiply_row(&v, 1, &t, i);
        } else if (v.A.block == 2) {
            multiply_row(&v, 2, &t, i);
        } else {
            multiply_row(&v, 3, &t, i);
        }
    return outgrown;
}

/* The same for all rows, with tables for rows this long. */
static bool process_all_rows(ritz_context *ctx, const rz_spgemm_args *v, int64_t longest,
                             bool again)
{
    rz_arena scratch = {ctx};
    int threads = v->A.nonzero_count < MIN_ENTRIES_FOR_THREADS ? 1 : omp_get_max_threads();
    int64_t slots = (int64_t)1 << rz_count_bits(rz_min(rz_max(2 * longest, MIN_SLOTS), v->B.cols));
    int64_t capacity = slots >= v->B.cols ? INT64_MAX : slots / 2; /* a slot each, or half empty */
    int64_t sums = v->stage == RZ_SYMBOLIC_COUNT ? 0 : slots * v->A.block * pitch_of(v->A.block);
    int64_t listed = v->stage == RZ_SYMBOLIC_COUNT ? 0 : slots + RANK_STEP;
    uint64_t *key = rz_arena_allocate(&scratch, threads * slots, sizeof *key);
    scalar *sum = rz_arena_allocate(&scratch, threads * sums, sizeof *sum);
    int32_t *found = rz_arena_allocate(&scratch, threads * listed, sizeof *found);
    bool outgrown = false;
    rz_interrupt_poller poller;
    rz_init_poller(&poller, ctx);
    if (!ctx->status) {
#pragma omp parallel num_threads(threads) reduction(| : outgrown)
        {
            int own = omp_get_thread_num(), task_count = 0;
            row_table t = {slots, capacity, key + own * slots, sum + own * sums,
                           found + own * listed};
            memset(t.key, 0xff, slots * sizeof *key);
            memset(t.sum, 0, sums * sizeof *sum);
#pragma omp for schedule(dynamic) nowait
            for (int64_t first = 0; first < v->A.rows; first += ROWS_PER_TASK) {
                int64_t end = rz_min(first + ROWS_PER_TASK, v->A.rows);
                if (!rz_should_abort(&poller, ++task_count % TASKS_PER_POLL == 0))
                    outgrown |= process_rows(*v, t, (int32_t)first, (int32_t)end, again);
            }
        }
    }
    rz_arena_free_all(&scratch);
    return outgrown;
}

static int64_t longest_row(const rz_csr *C)
{
    int64_t longest = 0;
#pragma omp parallel for reduction(max : longest) if (C->rows >= MIN_ENTRIES_FOR_THREADS)
    for (int32_t i = 0; i < C->rows; i++)
        longest = rz_max(longest, C->row_offsets[i + 1] - C->row_offsets[i]);
    return longest;
}

void RZ_TYPED(rz_spgemm_cpu)(ritz_context *ctx, int64_t n, const void *arguments)
{
    (void)n;
    const rz_spgemm_args *v = arguments;
    int64_t longest = v->stage == RZ_SYMBOLIC_COUNT ? MIN_SLOTS / 2 : longest_row(&v->C);
    for (bool again = false; process_all_rows(ctx, v, longest, again); again = true)
        longest *= GROWTH;
}

#endif
