/* COO in row order is already CSR. Otherwise entries are scattered: each thread owns a range of
 * rows and visits only the blocks of entries that intersect it. This needs no atomics and no copy
 * of the input, and keeps the entries of each row in file order. */
#include "mmio/assemble.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 1024, MASK_BITS = 32, MAX_INSERTION_SORT_LENGTH = 48 };

typedef struct {
    int32_t low, high;
} row_interval;

typedef struct {
    const rz_coo *coo;
    int side_count;          /* 2 if mirrored */
    row_interval *intervals; /* of the row indices in each block, for each side */
    int64_t *next;           /* next free position in each row */
    rz_assembled_csr rows;
} scatter_state;

typedef enum { COUNT, STORE_VALUES, STORE_COLUMNS, STORE_BOTH } scatter_phase;

static void compute_intervals(const int32_t *index, int64_t count, row_interval *intervals)
{
#pragma omp parallel for if (count > RZ_MIN_PARALLEL_COUNT)
    for (int64_t first = 0; first < count; first += BLOCK_SIZE) {
        int32_t low = INT32_MAX, high = 0;
        int64_t last = rz_min(first + BLOCK_SIZE, count);
#pragma omp simd reduction(min : low) reduction(max : high)
        for (int64_t k = first; k < last; k++) {
            low = index[k] < low ? index[k] : low;
            high = index[k] > high ? index[k] : high;
        }
        intervals[first / BLOCK_SIZE] = (row_interval){low, high};
    }
}

/* Sets a bit for each of the next MASK_BITS entries in the owned rows, except mirrored diagonal
 * entries. */
static inline uint32_t compute_selection_mask(const int32_t *row, const int32_t *column,
                                              int remaining, int side, row_interval owned)
{
#define FOUR_BITS(k) 1U << (k), 2U << (k), 4U << (k), 8U << (k)
    static const uint32_t bit[MASK_BITS] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),
                                            FOUR_BITS(12), FOUR_BITS(16), FOUR_BITS(20),
                                            FOUR_BITS(24), FOUR_BITS(28)};
    uint32_t mask = 0;
    int count = remaining < MASK_BITS ? remaining : MASK_BITS;
#pragma omp simd reduction(| : mask)
    for (int k = 0; k < count; k++)
        mask |= bit[k] & -(uint32_t)((row[k] >= owned.low) & (row[k] <= owned.high) &
                                     ((row[k] != column[k]) | !side));
    return mask;
}

/* Runs a phase on the entries of one block, or their mirror images, in the owned rows. */
__attribute__((always_inline)) static inline void scatter_block(scatter_state state,
                                                                scatter_phase phase,
                                                                int component_count, int side,
                                                                int64_t first, row_interval owned)
{
    const int32_t *row = (side ? state.coo->column : state.coo->row) + first;
    const int32_t *column = (side ? state.coo->row : state.coo->column) + first;
    const double *values =
        phase & STORE_VALUES ? state.coo->values + first * component_count : NULL;
    double sign[2] = {side ? rz_get_mirror_sign(state.coo->symmetry, 0) : 1,
                      side ? rz_get_mirror_sign(state.coo->symmetry, 1) : 1};
    int length = (int)rz_min(BLOCK_SIZE, state.coo->count - first);
    for (int group = 0; group < length; group += MASK_BITS) {
        /* In a shuffled file a branch per entry is unpredictable, so a bit mask selects them. */
        uint32_t mask =
            compute_selection_mask(row + group, column + group, length - group, side, owned);
        for (; mask; mask &= mask - 1) {
            int k = group + __builtin_ctz(mask);
            int64_t position = state.next[row[k]]++;
            if (phase & STORE_COLUMNS)
                state.rows.column[position] = column[k];
            if (phase & STORE_VALUES)
                state.rows.values[position * component_count] =
                    sign[0] * values[k * component_count];
            if (phase & STORE_VALUES && component_count == 2)
                state.rows.values[2 * position + 1] = sign[1] * values[2 * k + 1];
        }
    }
}

/* After the COUNT phase, threads get equal numbers of entries instead of rows. */
static int32_t find_first_owned_row(const scatter_state *state, scatter_phase phase, int thread,
                                    int thread_count)
{
    int64_t low = 0, high = state->coo->rows;
    if (phase == COUNT || thread == thread_count)
        return (int32_t)(high * thread / thread_count);
    for (int64_t target = state->rows.row_offsets[high] / thread_count * thread; low < high;) {
        int64_t middle = (low + high) / 2;
        if (state->rows.row_offsets[middle] < target)
            low = middle + 1;
        else
            high = middle;
    }
    return (int32_t)low;
}

/* Processes one batch of the blocks that intersect a thread's rows. Returns the next block. */
static int64_t scatter_batch(const scatter_state *state, scatter_phase phase, row_interval owned,
                             int64_t block)
{
    enum { BLOCKS_PER_BATCH = 2048 };
    int64_t block_count = rz_ceil_div(state->coo->count, BLOCK_SIZE);
    for (int done = 0; block < state->side_count * block_count && done < BLOCKS_PER_BATCH;
         block++) {
        if (state->intervals[block].low > owned.high || state->intervals[block].high < owned.low)
            continue;
        int side = block >= block_count;
        int64_t first = (block - side * block_count) * BLOCK_SIZE;
        if (phase == COUNT) /* constants let the compiler drop the tests from its loop */
            scatter_block(*state, COUNT, 1, side, first, owned);
        else if (phase == STORE_BOTH && state->coo->component_count == 1)
            scatter_block(*state, STORE_BOTH, 1, side, first, owned);
        else
            scatter_block(*state, phase, state->coo->component_count, side, first, owned);
        done++;
    }
    return block;
}

static void run_scatter_phase(rz_arena *arena, const scatter_state *state, scatter_phase phase)
{
    int thread_count = state->coo->count > RZ_MIN_PARALLEL_COUNT ? omp_get_max_threads() : 1;
    int64_t *next_block = rz_arena_allocate_host(arena, thread_count, sizeof *next_block);
    int64_t block_count = state->side_count * rz_ceil_div(state->coo->count, BLOCK_SIZE);
    for (int64_t slowest = 0;
         next_block && slowest < block_count && !rz_poll_interrupt(arena->ctx);) {
        slowest = block_count;
#pragma omp parallel for reduction(min : slowest) if (thread_count > 1)
        for (int thread = 0; thread < thread_count; thread++) {
            int32_t begin = find_first_owned_row(state, phase, thread, thread_count),
                    end = find_first_owned_row(state, phase, thread + 1, thread_count);
            if (phase != COUNT && next_block[thread] == 0)
                memcpy(state->next + begin, state->rows.row_offsets + begin,
                       (end - begin) * sizeof *state->next);
            next_block[thread] =
                scatter_batch(state, phase, (row_interval){begin, end - 1}, next_block[thread]);
            slowest = rz_min(slowest, next_block[thread]);
        }
    }
    rz_arena_free(arena, next_block);
}

static void compute_prefix_sum(const int64_t *lengths, int64_t rows, int64_t *row_offsets)
{
    row_offsets[0] = 0;
    for (int64_t i = 0; i < rows; i++)
        row_offsets[i + 1] = row_offsets[i] + lengths[i];
}

/* Without mirroring, the values move first and are freed, so peak memory is at most twice the
 * result. */
static void scatter_entries(rz_arena *arena, scatter_state *state)
{
    const rz_coo *coo = state->coo;
    int64_t block_count = rz_ceil_div(coo->count, BLOCK_SIZE);
    state->intervals =
        rz_arena_allocate_host(arena, state->side_count * block_count, sizeof *state->intervals);
    if (!state->intervals)
        return;
    for (int side = 0; side < state->side_count; side++)
        compute_intervals(side ? coo->column : coo->row, coo->count,
                          state->intervals + side * block_count);
    run_scatter_phase(arena, state, COUNT);
    compute_prefix_sum(state->next, coo->rows, state->rows.row_offsets);

    int64_t entries = state->rows.row_offsets[coo->rows];
    state->rows.values =
        rz_allocate_huge_pages(arena, entries, coo->component_count * sizeof(double));
    if (state->rows.values && state->side_count == 1) {
        run_scatter_phase(arena, state, STORE_VALUES);
        rz_arena_free(arena, coo->values);
    }
    state->rows.column = rz_allocate_huge_pages(arena, entries, sizeof(int32_t));
    if (state->rows.column)
        run_scatter_phase(arena, state, state->side_count == 1 ? STORE_COLUMNS : STORE_BOTH);
    if (state->side_count == 2)
        rz_arena_free(arena, coo->values);
    rz_arena_free(arena, coo->column);
    rz_arena_free(arena, state->intervals);
}

static void compute_row_offsets(const rz_coo *coo, int64_t *row_offsets)
{
    const int32_t *row = coo->row;
    int64_t count = coo->count, rows = coo->rows;
#pragma omp parallel for if (count > RZ_MIN_PARALLEL_COUNT)
    for (int64_t k = 0; k <= count; k++) {
        int64_t last = k < count ? row[k] : rows;
        for (int64_t i = k ? row[k - 1] + 1 : 0; i <= last; i++)
            row_offsets[i] = k;
    }
}

typedef struct {
    int32_t column;
    int64_t position;
    double value[2];
} entry;

static int compare_entries(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    return a->position < b->position ? -1 : a->position > b->position;
}

/* Sorts a row and sums duplicates. Returns its new length, or -1 if out of memory. */
static int64_t sort_and_merge_row(int32_t *column, double *values, int component_count,
                                  int64_t length, bool *overflowed)
{
    entry stack_entries[MAX_INSERTION_SORT_LENGTH],
        *entries =
            length <= MAX_INSERTION_SORT_LENGTH ? stack_entries : malloc(length * sizeof *entries);
    if (!entries)
        return -1;
    for (int64_t k = 0; k < length; k++) {
        int64_t to = k;
        for (; entries == stack_entries && to > 0 && entries[to - 1].column > column[k]; to--)
            entries[to] = entries[to - 1];
        entries[to] = (entry){
            column[k],
            k,
            {values[k * component_count], values[k * component_count + component_count - 1]}};
    }
    if (entries != stack_entries)
        qsort(entries, length, sizeof *entries, compare_entries);
    int64_t last = -1;
    for (int64_t k = 0; k < length; k++) {
        bool duplicate = k > 0 && entries[k].column == column[last];
        last += !duplicate;
        column[last] = entries[k].column;
        for (int component = 0; component < component_count && component < 2; component++) {
            double *sum = &values[last * component_count + component];
            *sum = duplicate ? *sum + entries[k].value[component] : entries[k].value[component];
            *overflowed |= isinf(*sum) != 0;
        }
    }
    if (entries != stack_entries)
        free(entries);
    return last + 1;
}

/* Copies the shortened rows into contiguous arrays. */
static void compact_rows(rz_arena *arena, rz_assembled_csr *rows, int64_t count,
                         int component_count, const int64_t *lengths, int64_t entries)
{
    rz_assembled_csr old = *rows;
    rows->row_offsets = rz_allocate_huge_pages(arena, count + 1, sizeof *rows->row_offsets);
    rows->column = rz_allocate_huge_pages(arena, entries, sizeof *rows->column);
    rows->values = rz_allocate_huge_pages(arena, entries, component_count * sizeof *rows->values);
    if (arena->ctx->status)
        return;
    compute_prefix_sum(lengths, count, rows->row_offsets);
    RZ_FOR_EACH_BATCH (arena->ctx, batch_first, batch_end, count, entries) {
#pragma omp parallel for if (entries > RZ_MIN_PARALLEL_COUNT)
        for (int64_t i = batch_first; i < batch_end; i++) {
            int64_t to = rows->row_offsets[i], from = old.row_offsets[i];
            memcpy(rows->column + to, old.column + from, lengths[i] * sizeof *old.column);
            memcpy(rows->values + to * component_count, old.values + from * component_count,
                   lengths[i] * component_count * sizeof *old.values);
        }
    }
    rz_arena_free(arena, old.row_offsets);
    rz_arena_free(arena, old.column);
    rz_arena_free(arena, old.values);
}

static void sort_and_merge_rows(rz_arena *arena, rz_assembled_csr *rows, int64_t count,
                                int component_count, int64_t *lengths)
{
    int64_t input_count = rows->row_offsets[count], entries = 0;
    bool overflowed = false, out_of_memory = false;
    RZ_FOR_EACH_BATCH (arena->ctx, first_row, end_row, count, input_count) {
#pragma omp parallel for schedule(guided, 256) reduction(+ : entries) \
    reduction(|| : overflowed, out_of_memory) if (input_count > RZ_MIN_PARALLEL_COUNT)
        for (int64_t i = first_row; i < end_row; i++) {
            int64_t first = rows->row_offsets[i], length = rows->row_offsets[i + 1] - first,
                    sorted = 1;
            int32_t *column = rows->column + first;
            while (sorted < length && column[sorted - 1] < column[sorted])
                sorted++;
            if (sorted < length)
                length = sort_and_merge_row(column, rows->values + first * component_count,
                                            component_count, length, &overflowed);
            out_of_memory = out_of_memory || length < 0;
            entries += lengths[i] = length;
        }
    }
    rows->overflowed = overflowed;
    if (out_of_memory)
        rz_set_error(arena->ctx, RITZ_OUT_OF_MEMORY, "out of host memory");
    else if (entries < input_count)
        compact_rows(arena, rows, count, component_count, lengths, entries);
}

rz_assembled_csr rz_coo_assemble(rz_arena *arena, rz_coo *coo, bool mirror)
{
    scatter_state state = {coo, .side_count = mirror ? 2 : 1};
    state.rows.row_offsets =
        rz_allocate_huge_pages(arena, coo->rows + 1, sizeof *state.rows.row_offsets);
    state.next = rz_allocate_huge_pages(arena, coo->rows, sizeof *state.next);
    if (arena->ctx->status)
        return state.rows;
    if (!mirror && rz_is_nondecreasing(coo->row, coo->count)) {
        compute_row_offsets(coo, state.rows.row_offsets);
        state.rows.column = coo->column;
        state.rows.values = coo->values;
    } else {
        scatter_entries(arena, &state);
    }
    rz_arena_free(arena, coo->row);
    coo->row = coo->column = NULL;
    coo->values = NULL;
    if (state.rows.column && state.rows.values && !arena->ctx->status)
        sort_and_merge_rows(arena, &state.rows, coo->rows, coo->component_count, state.next);
    rz_arena_free(arena, state.next);
    return state.rows;
}
