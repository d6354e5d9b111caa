#include "mmio/symmetry.h"

#include "mmio/assemble.h"
#include "mmio/distribute.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Whether b is the mirror image of a, within rounding error. */
static bool is_mirror_value(const rz_coo *coo, const double *a, const double *b)
{
    double difference = 0, size = 0;
    for (int component = 0; component < coo->component_count; component++) {
        difference =
            fmax(difference,
                 fabs(rz_get_mirror_sign(coo->symmetry, component) * a[component] - b[component]));
        size = fmax(size, fabs(a[component]));
    }
    return difference <= 1e-12 * size;
}

static int compare_columns(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

static const double *find_value(const rz_assembled_csr *rows, int component_count, int32_t i,
                                int32_t j)
{
    const int32_t *found =
        bsearch(&j, rows->column + rows->row_offsets[i],
                rows->row_offsets[i + 1] - rows->row_offsets[i], sizeof j, compare_columns);
    return found ? rows->values + (found - rows->column) * component_count : NULL;
}

/* The first off-diagonal entry of each category, or RZ_NO_ENTRY. */
typedef struct {
    int64_t paired, unpaired, unequal;
} pair_summary;

static rz_assembled_csr assemble_copy(rz_arena *arena, const rz_coo *coo)
{
    rz_coo copy = *coo;
    rz_coo_allocate(arena, &copy);
    if (!arena->ctx->status) {
        memcpy(copy.row, coo->row, coo->count * sizeof *copy.row);
        memcpy(copy.column, coo->column, coo->count * sizeof *copy.column);
        memcpy(copy.values, coo->values, coo->count * coo->component_count * sizeof *copy.values);
    }
    return rz_coo_assemble(arena, &copy, false);
}

/* A rank has only some rows, so it finds their images in the same rows of the transpose. */
static pair_summary find_pairs(ritz_context *ctx, const rz_coo *coo)
{
    rz_arena scratch = {ctx};
    int64_t paired = RZ_NO_ENTRY, unpaired = RZ_NO_ENTRY, unequal = RZ_NO_ENTRY,
            *entry_indices = NULL;
    rz_coo local = *coo, transposed = *coo;
    rz_assembled_csr transpose = {0};
    if (coo->distributed) {
        local = rz_coo_redistribute(&scratch, coo, false, &entry_indices);
        rz_coo_transpose(&transposed);
        transposed = rz_coo_redistribute(&scratch, &transposed, false, NULL);
        transpose = rz_coo_assemble(&scratch, &transposed, false);
    }
    rz_assembled_csr rows = assemble_copy(&scratch, &local);
    int64_t count = ctx->status ? 0 : local.count;
    RZ_FOR_EACH_BATCH (ctx, batch_first, batch_end, count, count) {
#pragma omp parallel for reduction(min \
                                   : paired, unpaired, unequal) if (count > RZ_MIN_PARALLEL_COUNT)
        for (int64_t k = batch_first; k < batch_end; k++) {
            int32_t i = local.row[k], j = local.column[k];
            const double *value = find_value(&rows, coo->component_count, i, j);
            const double *mirror_value = transpose.row_offsets
                                             ? find_value(&transpose, coo->component_count, i, j)
                                             : find_value(&rows, coo->component_count, j, i);
            if (local.first_row + i == j || !value)
                continue;
            int64_t entry_index = entry_indices ? entry_indices[k] : k;
            if (mirror_value)
                paired = rz_min(paired, entry_index);
            if (mirror_value && !is_mirror_value(coo, value, mirror_value))
                unequal = rz_min(unequal, entry_index);
            if (!mirror_value && !is_mirror_value(coo, value, (double[2]){0}))
                unpaired = rz_min(unpaired, entry_index);
        }
    }
    rz_arena_free_all(&scratch);
    paired = rz_allreduce_min_entry(ctx, coo->distributed, paired);
    unpaired = rz_allreduce_min_entry(ctx, coo->distributed, unpaired);
    return (pair_summary){paired, unpaired, rz_allreduce_min_entry(ctx, coo->distributed, unequal)};
}

static rz_symmetry_violation create_violation(const rz_coo *coo, int64_t entry_index,
                                              const char *reason)
{
    int64_t entry = entry_index - coo->first;
    return (rz_symmetry_violation){entry, entry >= 0 && entry < coo->count ? reason : NULL};
}

static rz_symmetry_violation merge_triangles(ritz_context *ctx, rz_coo *coo)
{
    int64_t count = coo->count;
    pair_summary first = find_pairs(ctx, coo);
    if (first.unequal < RZ_NO_ENTRY)
        return create_violation(coo, first.unequal,
                                "is listed in both triangles, with values that break the "
                                "banner's symmetry: keep one triangle, or say \"general\"");
    if (first.paired < RZ_NO_ENTRY && first.unpaired < RZ_NO_ENTRY)
        return create_violation(coo, first.paired,
                                "is listed in both triangles, but others are in "
                                "only one: keep one triangle");
    if (first.paired < RZ_NO_ENTRY) {
        coo->symmetry = RZ_COO_GENERAL;
        return (rz_symmetry_violation){0};
    }
#pragma omp parallel for if (count > RZ_MIN_PARALLEL_COUNT)
    for (int64_t k = 0; k < count; k++) {
        int32_t i = coo->row[k], j = coo->column[k];
        if (i >= j)
            continue;
        coo->row[k] = j;
        coo->column[k] = i;
        for (int component = 0; component < coo->component_count; component++)
            coo->values[k * coo->component_count + component] *=
                rz_get_mirror_sign(coo->symmetry, component);
    }
    return (rz_symmetry_violation){0};
}

/* Returns the first diagonal entry that violates the symmetry, or coo->count. */
static int64_t find_diagonal_violation(const rz_coo *coo)
{
    int64_t first = coo->count;
    if (rz_get_mirror_sign(coo->symmetry, coo->component_count - 1) > 0)
        return first;
#pragma omp parallel for reduction(min : first) if (coo->count > RZ_MIN_PARALLEL_COUNT)
    for (int64_t k = 0; k < coo->count; k++) {
        const double *value = coo->values + k * coo->component_count;
        if (coo->row[k] == coo->column[k] && !is_mirror_value(coo, value, value))
            first = rz_min(first, k);
    }
    return first;
}

rz_symmetry_violation rz_coo_reduce_to_lower(rz_arena *arena, rz_coo *coo)
{
    int64_t count = coo->count, violation = find_diagonal_violation(coo);
    if (violation < count)
        return (rz_symmetry_violation){violation, coo->symmetry == RZ_COO_SKEW
                                                      ? "must be zero in a skew-symmetric matrix"
                                                      : "must be real in a Hermitian matrix"};
    const int32_t *row = coo->row, *column = coo->column;
    int below = 0, above = 0;
#pragma omp parallel for simd reduction(|                            \
                                        : below, above) if (parallel \
                                                            : count > RZ_MIN_PARALLEL_COUNT)
    for (int64_t k = 0; k < count; k++) {
        below |= row[k] > column[k];
        above |= row[k] < column[k];
    }
    if (coo->distributed) {
        below = rz_allreduce_or(arena->ctx, below);
        above = rz_allreduce_or(arena->ctx, above);
    }
    if (below && above)
        return merge_triangles(arena->ctx, coo);
    if (above)
        rz_coo_switch_triangle(coo);
    return (rz_symmetry_violation){0};
}
