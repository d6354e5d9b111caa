#include "mmio/coo.h"

#include <omp.h>
#include <string.h>
#include <sys/mman.h>

enum { MIN_CHUNK_BYTES = 1 << 16, HUGE_PAGE = 2 << 20 };

int64_t rz_get_chunk_bytes(int64_t bytes)
{
    return rz_max(MIN_CHUNK_BYTES, rz_min(bytes / 4 / omp_get_max_threads(), HUGE_PAGE));
}

int64_t rz_get_batch_size(int64_t count, int64_t entry_count)
{
    enum { ENTRIES_PER_THREAD = 1 << 20 };
    int64_t batch_count = entry_count / ENTRIES_PER_THREAD / omp_get_max_threads();
    return rz_ceil_div(count, rz_max(batch_count, 1));
}

void *rz_allocate_huge_pages(rz_arena *arena, int64_t count, size_t size)
{
    char *array = rz_arena_allocate_host(arena, count, size);
    size_t bytes = count * size, skipped = -(uintptr_t)array % HUGE_PAGE;
    if (array && bytes >= skipped + HUGE_PAGE)
        madvise(array + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return array;
}

void rz_coo_allocate(rz_arena *arena, rz_coo *coo)
{
    if (coo->has_indices) {
        coo->row = rz_allocate_huge_pages(arena, coo->count, sizeof *coo->row);
        coo->column = rz_allocate_huge_pages(arena, coo->count, sizeof *coo->column);
    }
    coo->values =
        rz_allocate_huge_pages(arena, coo->count, coo->component_count * sizeof *coo->values);
}

static bool is_zero(const double *value, int component_count)
{
    return value[0] == 0 && value[component_count - 1] == 0;
}

void rz_coo_sparsify(rz_arena *arena, rz_coo *coo)
{
    rz_coo array = *coo;
    int component_count = array.component_count;
    coo->has_indices = true;
    coo->count = 0;
    for (int64_t k = 0; k < array.count; k++)
        coo->count += !is_zero(array.values + k * component_count, component_count);
    rz_coo_allocate(arena, coo);
    if (arena->ctx->status)
        return;

    /* The outer index runs over rows, columns, or columns of the lower triangle. */
    int32_t *outer_indices = array.row_major ? coo->row : coo->column;
    int32_t *inner_indices = array.row_major ? coo->column : coo->row;
    int64_t length = array.row_major ? array.cols : array.rows, nonzero_count = 0,
            remaining_offset = array.first;
    const double *value = array.values, *end = value + array.count * component_count;
    for (int32_t outer = 0; value < end; outer++) {
        int32_t first = array.symmetry ? outer + (array.symmetry == RZ_COO_SKEW) : 0;
        int64_t skipped = rz_min(remaining_offset, length - first);
        remaining_offset -= skipped;
        for (int32_t inner = (int32_t)(first + skipped); inner < length && value < end;
             inner++, value += component_count) {
            if (is_zero(value, component_count))
                continue;
            outer_indices[nonzero_count] = outer;
            inner_indices[nonzero_count] = inner;
            memcpy(coo->values + nonzero_count++ * component_count, value,
                   component_count * sizeof *value);
        }
    }
    rz_arena_free(arena, array.values);
}

void rz_coo_transpose(rz_coo *coo)
{
    rz_coo old = *coo;
    coo->rows = old.cols;
    coo->cols = old.rows;
    coo->row = old.column;
    coo->column = old.row;
    coo->row_major = !old.row_major;
}

void rz_coo_switch_triangle(rz_coo *coo)
{
    rz_coo_transpose(coo);
    const int32_t *row = coo->row, *column = coo->column;
    for (int component = 0; component < coo->component_count; component++) {
        if (rz_get_mirror_sign(coo->symmetry, component) > 0)
            continue;
#pragma omp parallel for if (coo->count > RZ_MIN_PARALLEL_COUNT)
        for (int64_t k = 0; k < coo->count; k++)
            coo->values[k * coo->component_count + component] *= row[k] == column[k] ? 1 : -1;
    }
}

bool rz_is_nondecreasing(const int32_t *index, int64_t count)
{
    int decreases = 0;
#pragma omp parallel for simd reduction(| : decreases) if (parallel : count > RZ_MIN_PARALLEL_COUNT)
    for (int64_t k = 1; k < count; k++)
        decreases |= index[k] < index[k - 1];
    return !decreases;
}
